"""Writes a source file that includes every public header of some libraries."""

load("@rules_cc//cc:defs.bzl", "CcInfo")

_PREFIX = "/_virtual_includes/"

def _all_headers_impl(ctx):
    names = {}
    for dep in ctx.attr.deps:
        for header in dep[CcInfo].compilation_context.headers.to_list():
            # Such a path goes on with the target's name, and then the name to include.
            name = header.path.partition(_PREFIX)[2].partition("/")[2]
            if name.startswith("pinwheel/") and "/internal/" not in name:
                names[name] = None
    if "pinwheel/actors/actor.h" not in names:
        fail("found no headers of Pinwheel")
    source = ctx.actions.declare_file(ctx.label.name + ".cc")
    ordered = sorted(names, reverse = ctx.attr.reverse)
    ctx.actions.write(source, "".join(['#include "{}"\n'.format(name) for name in ordered + ctx.attr.then]))
    return [DefaultInfo(files = depset([source]))]

all_headers = rule(
    implementation = _all_headers_impl,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "reverse": attr.bool(),
        "then": attr.string_list(doc = "Files to include after the headers."),
    },
)
