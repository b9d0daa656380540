"""Builds programs from the archive of ./dev package, with CMake and with pkg-config."""

import os
import re
import shutil
import tarfile
import tempfile
from pathlib import Path

from project import SOURCES, STATEMENT, ProjectTest, snippet

PARTS = ["admin", "cluster", "dns", "http", "testing", "tls"]
STRICT_WARNINGS = "-Wall -Wextra -Wpedantic -Werror"


class PackageTest(ProjectTest):
    @classmethod
    def setUpClass(cls):
        scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        with tarfile.open("tools/package/pinwheel.tar.gz") as archive:
            archive.extractall(scratch)
        [unpacked] = scratch.iterdir()
        cls.prefix = unpacked.rename(scratch / "moved")
        cls.headers = sorted((cls.prefix / "include").rglob("*.h"))

    def setUp(self):
        super().setUp()
        self.environment = os.environ | {
            "PINWHEEL": str(self.prefix),
            "PKG_CONFIG_PATH": str(self.prefix / "lib/pkgconfig"),
        }

    def build(self, source, flags):
        self.shell(f"clang++-19 -std=c++20 {flags} {source} $(pkg-config --cflags --libs pinwheel)")

    def configure(self, find_package):
        self.write(
            "CMakeLists.txt",
            f"cmake_minimum_required(VERSION 3.18)\nproject(p C)\nfind_package({find_package})\n",
        )
        return self.attempt('cmake -B build -DCMAKE_PREFIX_PATH="$PINWHEEL"')

    def test_a_compiler_line_builds_a_service(self):
        del self.environment["PKG_CONFIG_PATH"]
        self.shell(snippet("With pkg-config"))
        self.assertEqual(self.shell("./service"), STATEMENT)
        self.assertNotRegex(self.shell("readelf -d service"), "ssl|cares|protobuf|gtest")

    def test_cmake_builds_a_service_and_a_program_of_the_optional_parts(self):
        del self.environment["PKG_CONFIG_PATH"]
        # CMake, unlike a shell's $(...), can take a path with a space.
        self.environment["PINWHEEL"] = str(shutil.copytree(self.prefix, self.project / "a b"))
        shutil.copy(SOURCES / "parts.cc", self.project)
        more = """
            find_package(pinwheel REQUIRED COMPONENTS admin cluster testing)
            add_executable(parts parts.cc)
            target_link_libraries(parts pinwheel::admin pinwheel::cluster pinwheel::testing)
        """
        self.write("CMakeLists.txt", snippet("CMakeLists.txt") + more)
        self.shell(snippet("With CMake"))
        self.assertEqual(self.shell("build/service"), STATEMENT)
        self.assertEqual(self.shell("build/parts"), "hours: 2\nhealth: ok\njoin: OK\n")

    def test_cmake_says_what_it_cannot_find(self):
        self.assertIn("no part named htp", self.configure("pinwheel REQUIRED htp").stderr)
        self.assertIn("compatible with", self.configure("pinwheel 0.0 REQUIRED").stderr)

    def test_cmake_needs_only_the_dependencies_of_the_parts_asked_for(self):
        system = Path(self.shell("pkg-config --variable=pcfiledir absl_base").strip())
        for file in system.glob("absl_*.pc"):
            shutil.copy(file, self.project)
        self.environment["PKG_CONFIG_LIBDIR"] = str(self.project)
        self.assertEqual(self.configure("pinwheel REQUIRED OPTIONAL_COMPONENTS tls").stderr, "")
        self.assertIn("find libcares", self.configure("pinwheel REQUIRED http").stderr)

    def test_each_part_names_all_that_it_links_with(self):
        self.write("empty.cc", "int main() {}")
        for name in ["pinwheel", *(f"pinwheel-{part}" for part in PARTS)]:
            with self.subTest(name):
                self.shell(
                    "clang++-19 -fuse-ld=lld empty.cc"
                    f" -Wl,--whole-archive $PINWHEEL/lib/lib{name}.a"
                    f" -Wl,--no-whole-archive $(pkg-config --libs {name})"
                )

    def test_the_headers_need_nothing_unshipped_and_give_no_warning(self):
        self.write("all.cc", "".join(f'#include "{header}"\n' for header in self.headers))
        self.shell(
            f"clang++-19 -std=c++20 -fsyntax-only {STRICT_WARNINGS} -MD -MF all.d all.cc"
            " $(pkg-config --cflags pinwheel-cluster pinwheel-testing)"
        )
        self.assertNotRegex(self.shell("cat all.d"), "/boost/|/nlohmann/|concurrentqueue")

    def test_a_service_runs_clean_under_sanitizers_that_the_package_lacks(self):
        for flags in ["-fsanitize=address,undefined -DNDEBUG", "-fsanitize=thread"]:
            with self.subTest(flags):
                self.build("service.cc", f"{flags} -fno-sanitize-recover=all {STRICT_WARNINGS}")
                self.assertEqual(self.shell("./a.out"), STATEMENT)

    def test_address_sanitizer_sees_into_the_packaged_pool(self):
        self.build(SOURCES / "use_after_free.cc", "-fsanitize=address")
        self.assertIn("heap-use-after-free", self.attempt("./a.out").stderr)

    def test_nothing_changes_its_layout_with_the_settings_of_a_build(self):
        # The linker keeps one copy of an inline function, so an abseil table in a
        # source file would meet the program's sanitized code just as one in a header.
        self.assertNotIn("raw_hash_set", self.shell("nm $PINWHEEL/lib/libpinwheel*.a"))
        varying = re.compile(r"NDEBUG|__SANITIZE|__has_feature|absl/container/")
        self.assertEqual([h.name for h in self.headers if varying.search(h.read_text())], [])
