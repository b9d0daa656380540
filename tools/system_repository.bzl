"""Repository rules that present installed packages under the registry's labels.

Bazel fetches a repository only when a target needs it, so a missing package
breaks nothing else.
"""

# Starts the tag that says what a program outside Bazel must ask of pkg-config.
PKG_CONFIG_TAG = "pkg-config:"

_LIBRARY = """
cc_library(
    name = "{name}",
    linkopts = {linkopts},
    tags = {tags},
    visibility = ["//visibility:public"],
    deps = ["//:system_headers"],
)
"""

_HEADERS = """
cc_library(
    name = "system_headers",
    hdrs = glob(["include/**"], allow_empty = True),
    includes = {includes},
    visibility = ["//:__subpackages__"],
)
"""

_PROGRAM = """
filegroup(
    name = "{name}",
    srcs = ["bin/{name}"],
    visibility = ["//visibility:public"],
)
"""

def _missing(ctx, what):
    fail("@{} needs {}; on Debian, install {}".format(ctx.name, what, ctx.attr.debian_package))

def _pkg_config(ctx, option, modules):
    if not modules:
        return []
    result = ctx.execute(["pkg-config", option] + modules)
    if result.return_code != 0:
        _missing(ctx, "pkg-config to know " + ", ".join(modules))
    return [word for word in result.stdout.strip().split(" ") if word]

def _link_flags(ctx, module):
    flags = _pkg_config(ctx, "--libs", [module] if module else [])
    return flags + ["-Wl,-rpath," + flag[2:] for flag in flags if flag.startswith("-L")]

def _requirement(ctx, module):
    if ctx.attr.stable_abi:
        return module
    return "{} = {}".format(module, _pkg_config(ctx, "--modversion", [module])[0])

def _system_repository_impl(ctx):
    for path in ctx.attr.required_files:
        if not ctx.path(path).exists:
            _missing(ctx, path)

    # pkg-config leaves out the directories that the compiler searches anyway.
    modules = [module for module in ctx.attr.libraries.values() if module]
    directories = [flag[2:] for flag in _pkg_config(ctx, "--cflags-only-I", modules)]
    includes = []
    for directory in directories + ctx.attr.include_directories:
        includes.append("include/{}".format(len(includes)))
        ctx.symlink(directory, includes[-1])

    packages = {"": _HEADERS.format(includes = includes)}
    for label, module in ctx.attr.libraries.items():
        package, name = label.split(":")
        linkopts = _link_flags(ctx, module)
        tags = [PKG_CONFIG_TAG + _requirement(ctx, module)] if linkopts else []
        library = _LIBRARY.format(name = name, linkopts = linkopts, tags = tags)
        packages[package] = packages.get(package, "") + library
    for name in ctx.attr.programs:
        ctx.symlink(ctx.which(name) or _missing(ctx, name), "bin/" + name)
        packages[""] += _PROGRAM.format(name = name)
    for package, text in packages.items():
        ctx.file("./{}/BUILD.bazel".format(package), text)

system_repository = repository_rule(
    implementation = _system_repository_impl,
    attrs = {
        "debian_package": attr.string(mandatory = True, doc = "Named in the error message."),
        "include_directories": attr.string_list(doc = "For packages unknown to pkg-config."),
        "libraries": attr.string_dict(
            doc = "From 'package:target' to a pkg-config module, or to '' for headers alone.",
        ),
        "programs": attr.string_list(doc = "Programs on PATH, each a target of that name."),
        "required_files": attr.string_list(doc = "For packages unknown to pkg-config."),
        "stable_abi": attr.bool(doc = "Whether code built with one version links with another."),
    },
    configure = True,
    environ = ["PKG_CONFIG_PATH"],
)

def _native_python_rules_impl(ctx):
    ctx.file("python/BUILD.bazel")
    ctx.file("python/defs.bzl", "".join([
        "def {0}(**kwargs):\n    native.{0}(**kwargs)\n".format(name)
        for name in ["py_binary", "py_library", "py_test"]
    ]))

native_python_rules = repository_rule(
    implementation = _native_python_rules_impl,
    doc = "As much of rules_python as Bazel's own Java toolchain loads. Debian has no package.",
)
