cmake_minimum_required(VERSION 3.25...4.0)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(bwca VERSION ${version} LANGUAGES CXX)

if(NOT UNIX)
  message(FATAL_ERROR "bwca needs a POSIX system, such as Linux or macOS. On Windows, use WSL.")
endif()

option(BWCA_PYTHON "Build the Python extension module" OFF)
option(BWCA_TESTS "Build the C++ tests" OFF)
option(BWCA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(BWCA_FETCH "Fetch the pinned C++ libraries even where they are installed" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
if(NOT DEFINED CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 17)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# A shared Highway outside the loader's search path, as in a conda environment, must stay findable.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

# Contraction is off so that a distance has the same bits wherever it is inlined. There is no
# -march: Highway picks the instruction set at run time.
function(bwca_compile_options target)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(${target} PRIVATE -Wall -Wextra -ffp-contract=off -fno-math-errno)
  endif()
  # Otherwise GCC inlines no exported function in position-independent code.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    # GCC's notes there are about linking with code from before GCC 10.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
  endif()
endfunction()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS cpp/src/*.cpp)
add_library(bwca ${library_sources})
add_library(bwca::bwca ALIAS bwca)
bwca_compile_options(bwca)
target_compile_features(bwca PUBLIC cxx_std_17)
target_include_directories(bwca
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
  PRIVATE cpp/src)
target_link_libraries(bwca
  PUBLIC ${BWCA_EIGEN_TARGET} OpenMP::OpenMP_CXX Threads::Threads
  PRIVATE ${BWCA_HIGHWAY_TARGET})
target_include_directories(bwca SYSTEM PRIVATE ${BWCA_LEMON_INCLUDE_DIRS})
# Each Highway target compiles the kernels once more. The bits below HWY_AVX3 are its later
# variants, whose names differ between releases and whose additions the kernels do not use.
# The kernels keep vectors in arrays, so they need a size that is known at compile time.
# Without SIMD they use Highway's scalar target, since in its emulated vectors the least of infinite
# lanes is finite.
set(needless_targets "HWY_SSSE3|(HWY_AVX3-1)")
set(scalable_targets "HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV")
target_compile_definitions(bwca PRIVATE
  LEMON_ONLY_TEMPLATES HWY_BROKEN_EMU128=1 "HWY_DISABLED_TARGETS=(${needless_targets}|${scalable_targets})")
if(BWCA_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(bwca PUBLIC ${sanitizers} -fno-omit-frame-pointer)
  target_link_options(bwca PUBLIC ${sanitizers})
  # With so little optimisation, reading these is half of the build.
  target_precompile_headers(bwca PRIVATE <algorithm> <cmath> <map> <queue> <bwca/distance/source.hpp>)
endif()
include(cmake/Install.cmake)

# For a project that builds bwca as a part of itself. The installed package makes its own.
if(NOT PROJECT_IS_TOP_LEVEL)
  find_package(highs CONFIG QUIET)
  if(highs_FOUND)
    add_library(bwca_highs INTERFACE)
    add_library(bwca::highs ALIAS bwca_highs)
    target_link_libraries(bwca_highs INTERFACE bwca::bwca highs::highs)
  endif()
endif()

if(BWCA_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB_RECURSE binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
  # NO_EXTRAS leaves out link-time optimisation, which would slow every rebuild.
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  bwca_compile_options(_core)
  # Most of a binding file's time goes into pybind11's templates, so they share one compilation.
  set_target_properties(_core PROPERTIES
    VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(_core PRIVATE cpp/src)
  target_link_libraries(_core PRIVATE bwca::bwca)
  # Never built: it gives clang-tidy and editors a compile command for each of those files.
  add_library(bwca_binding_files OBJECT EXCLUDE_FROM_ALL ${binding_sources})
  bwca_compile_options(bwca_binding_files)
  target_include_directories(bwca_binding_files PRIVATE cpp/src)
  target_link_libraries(bwca_binding_files PRIVATE bwca::bwca pybind11::module)
  # Only wheels and `make build` ask for this component; a plain install is C++ alone.
  install(TARGETS _core LIBRARY DESTINATION bwca COMPONENT python EXCLUDE_FROM_ALL)
endif()

if(BWCA_TESTS)
  enable_testing()
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS cpp/tests/*.cpp)
  add_executable(bwca_tests ${test_sources})
  bwca_compile_options(bwca_tests)
  target_include_directories(bwca_tests PRIVATE cpp/src)
  target_link_libraries(bwca_tests PRIVATE bwca::bwca doctest::doctest ${BWCA_HIGHWAY_TARGET})
  add_executable(bwca_calls EXCLUDE_FROM_ALL benchmarks/calls.cpp)
  bwca_compile_options(bwca_calls)
  target_link_libraries(bwca_calls PRIVATE bwca::bwca)
  if(BWCA_SANITIZE)
    # The tests are slow here, so they run on one instruction set, with a job for each file.
    list(FILTER test_sources EXCLUDE REGEX "/main.cpp$")
    foreach(source IN LISTS test_sources)
      cmake_path(GET source STEM name)
      add_test(NAME ${name} COMMAND bwca_tests --source-file=*/${name}.cpp)
    endforeach()
  else()
    add_test(NAME bwca_tests COMMAND bwca_tests)
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
      foreach(target AVX3 AVX2 SSE4)
        add_test(NAME bwca_tests_below_${target} COMMAND bwca_tests)
        set_tests_properties(bwca_tests_below_${target} PROPERTIES ENVIRONMENT BWCA_TEST_BELOW=${target})
      endforeach()
    endif()
  endif()
  get_directory_property(tests TESTS)
  set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT BWCA_ASSERTIONS=1)
endif()
