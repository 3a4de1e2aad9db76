cmake_minimum_required(VERSION 3.18)
project(atlas LANGUAGES CXX)

option(ATLAS_WERROR "Treat compiler warnings as errors" OFF)
set(ATLAS_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS kernels/*.cpp)
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_compile_features(_native PRIVATE cxx_std_20)
target_include_directories(_native PRIVATE kernels)
target_link_libraries(_native PRIVATE Threads::Threads)
# Every operation must round once, or the bits would depend on the processor.
target_compile_options(_native PRIVATE -ffp-contract=off -fno-math-errno -Wall -Wextra)
if(ATLAS_WERROR)
  target_compile_options(_native PRIVATE -Werror)
endif()
if(ATLAS_SANITIZE)
  # The assertions check indices into mapped files, which have no red zones.
  target_compile_options(_native PRIVATE
    -fsanitize=${ATLAS_SANITIZE} -fno-sanitize-recover=all -O1 -g1 -D_GLIBCXX_ASSERTIONS)
  target_link_options(_native PRIVATE -fsanitize=${ATLAS_SANITIZE})
endif()

# Only these files use the wider instructions; the processor is asked before they are called.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB_RECURSE avx2 CONFIGURE_DEPENDS kernels/*avx2.cpp)
  file(GLOB_RECURSE avx512 CONFIGURE_DEPENDS kernels/*avx512.cpp)
  set_source_files_properties(${avx2} PROPERTIES COMPILE_OPTIONS "-mavx2")
  set_source_files_properties(${avx512} PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512vl;-mavx512dq")
endif()

install(TARGETS _native LIBRARY DESTINATION atlas_cli)
# The target descriptions, and the sources that NVRTC compiles on the user's machine.
install(DIRECTORY kernels DESTINATION atlas_cli)

# Where man and the shells look, under the prefix of the environment.
set(share ${SKBUILD_DATA_DIR}/share)
install(DIRECTORY man/ DESTINATION ${share}/man/man1)
install(FILES completions/atlas completions/atlas-sta DESTINATION ${share}/bash-completion/completions)
install(FILES completions/_atlas completions/_atlas-sta DESTINATION ${share}/zsh/site-functions)
install(FILES completions/atlas.fish completions/atlas-sta.fish DESTINATION ${share}/fish/vendor_completions.d)
