workspace(name = "pinwheel")

load("//tools:dependencies.bzl", "pinwheel_dependencies")

pinwheel_dependencies()

load("//tools:system_repository.bzl", "system_repository")

# The rest serves this checkout's own tools.
system_repository(
    name = "clang_tidy",
    debian_package = "libclang-19-dev and llvm-19-dev",
    include_directories = ["/usr/lib/llvm-19/include"],
    libraries = {":clang_tidy": ""},
    required_files = [
        "/usr/lib/llvm-19/include/clang-tidy",
        "/usr/lib/llvm-19/include/llvm",
    ],
)
