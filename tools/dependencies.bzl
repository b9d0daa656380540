"""Pinwheel's dependencies for a WORKSPACE build, taken from system packages."""

load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")
load(":system_repository.bzl", "native_python_rules", "system_repository")

# Targets by package. The pkg-config module of each is absl_<target>.
_ABSEIL = {
    "algorithm": ["algorithm"],
    "base": ["base", "config", "core_headers", "dynamic_annotations", "log_severity"],
    "cleanup": ["cleanup"],
    "container": [
        "btree",
        "fixed_array",
        "flat_hash_map",
        "flat_hash_set",
        "inlined_vector",
        "node_hash_map",
        "node_hash_set",
    ],
    "debugging": ["failure_signal_handler", "leak_check", "stacktrace", "symbolize"],
    "functional": ["any_invocable", "bind_front", "function_ref"],
    "hash": ["hash"],
    "memory": ["memory"],
    "meta": ["type_traits"],
    "numeric": ["bits", "int128"],
    "status": ["status", "statusor"],
    "strings": ["cord", "str_format", "strings"],
    "synchronization": ["synchronization"],
    "time": ["time"],
    "types": ["optional", "span", "variant"],
    "utility": ["utility"],
}

# The targets whose modules are named otherwise.
_ABSEIL_IRREGULAR = {
    "absl/algorithm:container": "absl_algorithm_container",
    "absl/flags:flag": "absl_flags",
    "absl/flags:marshalling": "absl_flags_marshalling",
    "absl/flags:parse": "absl_flags_parse",
    "absl/flags:usage": "absl_flags_usage",
    "absl/random:bit_gen_ref": "absl_random_bit_gen_ref",
    "absl/random:distributions": "absl_random_distributions",
    "absl/random:random": "absl_random_random",
    "absl/strings:string_view": "absl_strings",
}

# buildifier: disable=unnamed-macro
def pinwheel_dependencies():
    """Declares each repository that the calling workspace has not declared itself."""
    maybe(native.local_repository, "bazel_skylib", path = "/usr/share/bazel/tools/skylib")
    maybe(native.local_repository, "rules_cc", path = "/usr/share/bazel/rules/cc")
    maybe(native_python_rules, "rules_python")
    abseil = {
        "absl/{}:{}".format(package, name): "absl_" + name
        for package, names in _ABSEIL.items()
        for name in names
    }
    _system("abseil-cpp", "libabsl-dev", libraries = abseil | _ABSEIL_IRREGULAR)
    _system(
        "concurrentqueue",
        "libconcurrentqueue-dev",
        libraries = {":concurrentqueue": ""},
        include_directories = ["/usr/include/concurrentqueue"],
        required_files = ["/usr/include/concurrentqueue/concurrentqueue.h"],
    )
    _system(
        "googletest",
        "libgtest-dev and libgmock-dev",
        libraries = {":gtest": "gmock", ":gtest_main": "gmock_main"},
    )
    _system("google_benchmark", "libbenchmark-dev", libraries = {":benchmark": "benchmark"})
    _system(
        "openssl",
        "libssl-dev",
        libraries = {":crypto": "libcrypto", ":ssl": "openssl"},
        stable_abi = True,
    )
    _system("c-ares", "libc-ares-dev", libraries = {":ares": "libcares"}, stable_abi = True)
    _system("nlohmann_json", "nlohmann-json3-dev", libraries = {":json": "nlohmann_json"})
    _system(
        "boost.beast",
        "libboost1.81-dev",
        libraries = {":boost.beast": ""},
        required_files = ["/usr/include/boost/beast.hpp"],
    )
    _system(
        "protobuf",
        "libprotobuf-dev and protobuf-compiler",
        libraries = {":protobuf": "protobuf", ":protobuf_lite": "protobuf-lite"},
        programs = ["protoc"],
    )

def _system(name, debian_package, **kwargs):
    maybe(system_repository, name, debian_package = debian_package, **kwargs)
