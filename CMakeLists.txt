cmake_minimum_required(VERSION 3.18...3.31)
project(heedful LANGUAGES CXX)

option(HEEDFUL_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

nanobind_add_module(_kernels NOMINSIZE native/module.cpp native/cpu.cpp native/cpu_attention.cpp
                    native/instruction_sets/portable.cpp)
target_link_libraries(_kernels PRIVATE Threads::Threads)

if(NOT MSVC)
  # A compiler that fuses multiplies and adds as it likes makes a row's result depend on its tile.
  target_compile_options(_kernels PRIVATE -ffp-contract=off -fno-math-errno -Wall -Wextra)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
    target_compile_definitions(_kernels PRIVATE HEEDFUL_X86)
    target_sources(_kernels PRIVATE native/instruction_sets/avx2.cpp native/instruction_sets/avx512_vnni.cpp)
    set_source_files_properties(native/instruction_sets/avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mf16c")
    # GCC 12 warns about its own AVX-512 header.
    set_source_files_properties(native/instruction_sets/avx512_vnni.cpp PROPERTIES COMPILE_OPTIONS
                                "-mavx512f;-mavx512vnni;-mfma;-Wno-uninitialized")
  endif()
endif()

if(HEEDFUL_SANITIZE)
  target_compile_options(_kernels PRIVATE -O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(_kernels PRIVATE -fsanitize=address,undefined)
endif()

install(TARGETS _kernels LIBRARY DESTINATION heedful/engine)
