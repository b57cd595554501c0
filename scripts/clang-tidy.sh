#!/bin/sh
# Runs clang-tidy on every C++ source, and through them on the headers.
# Usage: clang-tidy.sh BUILD_DIRECTORY JOBS
set -eu

# clang-tidy's wheel has no omp.h, so it borrows the compiler's.
compiler_headers=$(${CXX:-c++} -print-file-name=include)

find benchmarks bindings cpp tests -name '*.cpp' -print0 |
  xargs -0 -n 1 -P "$2" clang-tidy --quiet -p "$1" --extra-arg="-idirafter$compiler_headers"
