workspace(name = "pinwheel")

load("//tools:dependencies.bzl", "pinwheel_dependencies")

pinwheel_dependencies()
