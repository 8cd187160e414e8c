cmake_minimum_required(VERSION 3.18...3.31)
project(heedful LANGUAGES CXX)

option(HEEDFUL_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

nanobind_add_module(_kernels NOMINSIZE native/module.cpp native/module_greedy.cpp native/supported.cpp
                    native/cpu.cpp native/cpu_attention.cpp native/cpu_rows.cpp native/cpu_top_k.cpp
                    native/program.cpp native/greedy.cpp native/greedy_batch.cpp native/steering.cpp
                    native/instruction_sets/portable.cpp)
target_link_libraries(_kernels PRIVATE Threads::Threads)
if(TARGET nanobind-static) # as one file, its headers are read once and not a dozen times
  set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

# A compiler that fuses multiplies and adds as it likes makes a row's result depend on its tile.
if(MSVC)
  target_compile_options(_kernels PRIVATE /fp:precise /utf-8)
else()
  target_compile_options(_kernels PRIVATE -ffp-contract=off -fno-math-errno -Wall -Wextra)
endif()

# Only an instruction set's own file is built for it. native/supported.cpp chooses among them when the program runs.
function(instruction_set name)
  target_sources(_kernels PRIVATE native/instruction_sets/${name}.cpp)
  set_source_files_properties(native/instruction_sets/${name}.cpp PROPERTIES COMPILE_OPTIONS "${ARGN}")
endfunction()

# The compiler is asked, since in a cross build CMake may name the processor of the host.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" GNU_X86)
check_cxx_symbol_exists(__aarch64__ "" GNU_ARM)
if(MSVC AND CMAKE_CXX_COMPILER_ID STREQUAL "MSVC" AND CMAKE_CXX_COMPILER_ARCHITECTURE_ID STREQUAL "x64")
  target_compile_definitions(_kernels PRIVATE HEEDFUL_X86)
  instruction_set(avx2 /arch:AVX2)
  instruction_set(avx512_vnni /arch:AVX512)
elseif(GNU_X86)
  target_compile_definitions(_kernels PRIVATE HEEDFUL_X86)
  instruction_set(avx2 -mavx2 -mfma -mf16c)
  # GCC 12 warns about its own AVX-512 header.
  instruction_set(avx512_vnni -mavx512f -mavx512bw -mavx512vnni -mfma -Wno-uninitialized)
elseif(GNU_ARM)
  target_compile_definitions(_kernels PRIVATE HEEDFUL_ARM)
  instruction_set(neon -march=armv8.2-a+dotprod)
endif()

if(HEEDFUL_SANITIZE)
  target_compile_options(_kernels PRIVATE -Og -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(_kernels PRIVATE -fsanitize=address,undefined)
endif()

install(TARGETS _kernels LIBRARY DESTINATION heedful/engine)
