"""Lets a rule run the C++ compiler with the flags that cc_library would use."""

load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")

CC_TOOLCHAIN_TYPE = "@bazel_tools//tools/cpp:toolchain_type"

COMPILER_ATTRS = {
    "copts": attr.string_list(),
    "deps": attr.label_list(providers = [CcInfo]),
}

def compiler_command(ctx):
    """Describes a compiler run, less its source and output.

    Args:
      ctx: of a rule with COMPILER_ATTRS, CC_TOOLCHAIN_TYPE and the cpp fragment.

    Returns:
      A struct of `arguments` (the compiler first) and `inputs` (a depset).
    """
    toolchain = ctx.toolchains[CC_TOOLCHAIN_TYPE].cc
    features = cc_common.configure_features(
        ctx = ctx,
        cc_toolchain = toolchain,
        requested_features = ctx.features,
        unsupported_features = ctx.disabled_features,
    )
    context = cc_common.merge_compilation_contexts(
        compilation_contexts = [dep[CcInfo].compilation_context for dep in ctx.attr.deps],
    )
    copts = [ctx.expand_location(copt, ctx.attr.deps) for copt in ctx.attr.copts]
    variables = cc_common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + copts,
        include_directories = context.includes,
        quote_include_directories = context.quote_includes,
        system_include_directories = depset(
            transitive = [context.system_includes, context.external_includes],
        ),
        preprocessor_defines = context.defines,
        use_pic = toolchain.needs_pic_for_dynamic_libraries(feature_configuration = features),
    )
    action = {"action_name": ACTION_NAMES.cpp_compile, "feature_configuration": features}
    return struct(
        arguments = [cc_common.get_tool_for_action(**action)] +
                    cc_common.get_memory_inefficient_command_line(variables = variables, **action),
        inputs = depset(transitive = [context.headers, toolchain.all_files]),
    )
