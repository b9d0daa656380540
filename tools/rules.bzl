"""The macros that every BUILD file of Pinwheel uses."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":test_rules.bzl", "compile_fail_test", "python_test")

COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    # Designated initialisers are meant to leave fields at their defaults.
    "-Wno-missing-field-initializers",
] + select({
    Label("//tools:warnings_are_errors"): ["-Werror"],
    "//conditions:default": [],
})

_TSAN_SUPPRESSIONS = [Label("//tools:tsan.supp")]

# Only Bzlmod spells a label of the main repository so.
_BZLMOD = str(Label(":rules.bzl")).startswith("@@")  # buildifier: disable=canonical-repository

def _compiled_with(header, copts, deps):
    """The copts and deps of a target that starts from a precompiled header."""
    if copts or _BZLMOD:
        # The header is made for one language and of the system's abseil, so it would not fit.
        return {"copts": COPTS + copts, "deps": deps}
    header = Label("//tools/pch:" + header)
    enabled = Label("//tools/pch:enabled")
    return {
        "copts": COPTS + select({
            enabled: ["-include-pch", "$(execpath {})".format(header)],
            "//conditions:default": [],
        }),
        "deps": deps + select({enabled: [header], "//conditions:default": []}),
    }

def pinwheel_library(name, copts = [], deps = [], **kwargs):
    """A cc_library whose headers are included as "pinwheel/<path from the root>"."""
    cc_library(
        name = name,
        include_prefix = "pinwheel",
        linkstatic = True,
        strip_include_prefix = "/",
        **(_compiled_with("common", copts, deps) | kwargs)
    )

def pinwheel_binary(name, copts = [], deps = [], **kwargs):
    """A cc_binary with Pinwheel's warnings."""
    cc_binary(name = name, **(_compiled_with("common", copts, deps) | kwargs))

def pinwheel_test(name, srcs = None, deps = [], copts = [], data = [], **kwargs):
    """A GoogleTest binary, by default from <name>.cc. It needs no main()."""
    cc_test(
        name = name,
        srcs = srcs or [name + ".cc"],
        data = data + _TSAN_SUPPRESSIONS,
        **(_compiled_with("test", copts, deps + [Label("@googletest//:gtest_main")]) | kwargs)
    )

def pinwheel_python_test(name, src = None, binaries = {}, data = [], **kwargs):
    """A unittest file, by default <name>.py, run by the system's Python.

    Args:
      name: of the test.
      src: the file. It can import Python files that are listed in `data`.
      binaries: from an environment variable to the program whose path it will hold.
      data: other files that the test reads, by their paths from the root.
      **kwargs: the attributes common to all tests.
    """
    python_test(
        name = name,
        src = src or name + ".py",
        binaries = {label: variable for variable, label in binaries.items()},
        data = data + _TSAN_SUPPRESSIONS,
        **kwargs
    )

def pinwheel_compile_fail_test(name, src, cases, deps = [], tags = [], **kwargs):
    """Checks that `src` compiles as it stands, and fails to under each define.

    Args:
      name: of the test.
      src: a file with each mistake inside an #ifdef.
      cases: from a define to a Python regex that an error or note line must match.
      deps: the libraries that `src` includes.
      tags: as for any test.
      **kwargs: the attributes common to all tests.
    """
    compile_fail_test(
        name = name,
        src = src,
        cases = cases,
        tags = tags + ["no-sanitizer"],
        **(_compiled_with("common", [], deps) | kwargs)
    )

def pinwheel_proto_library(name, src, **kwargs):
    """The C++ for one .proto file that imports nothing: "pinwheel/<package>/<stem>.pb.h".

    Args:
      name: of the library.
      src: a .proto file in this package's own directory.
      **kwargs: passed to cc_library.
    """
    stem = src.removesuffix(".proto")
    protoc = Label("@protobuf//:protoc")
    native.genrule(
        name = name + "_sources",
        srcs = [src],
        outs = [stem + ".pb.cc", stem + ".pb.h"],
        cmd = "$(execpath {}) -I$$(dirname $<) --cpp_out=$(RULEDIR) $<".format(protoc),
        tools = [protoc],
    )
    cc_library(
        name = name,
        srcs = [stem + ".pb.cc"],
        hdrs = [stem + ".pb.h"],
        include_prefix = "pinwheel",
        linkstatic = True,
        strip_include_prefix = "/",
        deps = [Label("@protobuf//:protobuf")],
        **kwargs
    )
