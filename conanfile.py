"""Supplies the C++ libraries through Conan 2; see docs/install.md."""

from conan import ConanFile
from conan.tools.cmake import CMake, CMakeDeps, CMakeToolchain, cmake_layout


class Bwca(ConanFile):
    settings = ("os", "arch", "compiler", "build_type")
    # "lemon" on Conan Center is a parser generator.
    requires = ("eigen/3.4.0", "coin-lemon/1.3.1", "highway/1.2.0")
    test_requires = "doctest/2.4.11"

    def layout(self) -> None:
        cmake_layout(self, build_folder="build-conan")

    def generate(self) -> None:
        dependencies = CMakeDeps(self)
        # The names that Highway's own installation has, so that CMake needs only one spelling.
        dependencies.set_property("highway", "cmake_file_name", "hwy")
        dependencies.set_property("highway::hwy", "cmake_target_name", "hwy::hwy")
        dependencies.generate()
        CMakeToolchain(self).generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()
