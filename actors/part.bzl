"""The macro for the parts in actors/internal/."""

load("//tools:rules.bzl", "pinwheel_library")

def actors_part(name, private_hdrs, deps):
    """A library of all the sources in a folder, which only actors/ may depend on.

    Args:
      name: of the part.
      private_hdrs: headers that are not exported under "pinwheel/". The part's own files
        include them by their path from the root.
      deps: as for any library.
    """
    pinwheel_library(
        name = name,
        srcs = native.glob(["*.cc"]) + private_hdrs,
        hdrs = native.glob(["*.h"], exclude = private_hdrs),
        visibility = ["//actors:__pkg__", "//actors/internal:__subpackages__"],
        deps = deps,
    )
