"""Builds the C++ blocks of Markdown pages, into one directory a page."""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")
load(":compiler.bzl", "CC_TOOLCHAIN_TYPE", "COMPILER_ATTRS", "compiler_command")
load(":link_inputs.bzl", "link_inputs")

def _doc_examples_impl(ctx):
    compiler = compiler_command(ctx)
    link = link_inputs(cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps]))
    linker_flags = [archive.path for archive in link.archives] + link.flags + ctx.fragments.cpp.linkopts
    outputs = []
    for page in ctx.files.pages:
        output = ctx.actions.declare_directory("{}/{}".format(ctx.label.name, page.short_path))
        ctx.actions.run(
            executable = "/usr/bin/python3",
            arguments = [ctx.file._builder.path, page.path, output.path] + compiler.arguments +
                        ["--"] + linker_flags + ["-lstdc++", "-lm"],
            inputs = depset([ctx.file._builder, page] + link.archives, transitive = [compiler.inputs]),
            outputs = [output],
            mnemonic = "DocExamples",
            progress_message = "Building the C++ blocks of " + page.short_path,
            use_default_shell_env = True,
        )
        outputs.append(output)
    return [DefaultInfo(files = depset(outputs))]

doc_examples = rule(
    implementation = _doc_examples_impl,
    attrs = COMPILER_ATTRS | {
        "pages": attr.label_list(allow_files = [".md"]),
        "_builder": attr.label(default = ":doc_examples.py", allow_single_file = True),
    },
    fragments = ["cpp"],
    toolchains = [CC_TOOLCHAIN_TYPE],
)
