# The library, and the test programs that need only libc, for test_emulated.py to cross-build.
cmake_minimum_required(VERSION 3.22)
project(hotheap_cross C)

set(root ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
add_subdirectory(${root} hotheap)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_definitions(_GNU_SOURCE)
include_directories(${root}/tests ${root}/src)

function(hotheap_test_program name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE -w -fno-builtin -fno-optimize-sibling-calls)
endfunction()

add_subdirectory(${root}/tests/stacks stacks)
target_compile_options(walk_test PRIVATE -O2)
hotheap_test_program(alloc_contract ${root}/tests/alloc/contract.c)
hotheap_test_program(heap_known ${root}/tests/heap/known.c)
hotheap_test_program(server ${root}/tools/example/leaky_server.c)
hotheap_test_program(lazy_calls lazy_calls.c)
target_compile_options(lazy_calls PRIVATE -fomit-frame-pointer)
target_link_options(lazy_calls PRIVATE LINKER:-z,lazy)

hotheap_test_program(alloc_model ${root}/tests/alloc/model.c ${root}/tests/alloc/invariants.c)
target_include_directories(alloc_model PRIVATE .)
target_link_libraries(alloc_model PRIVATE hh_alloc hh_base)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  hotheap_test_program(vector_frame vector_frame.c)
  target_compile_options(vector_frame PRIVATE -O2 -march=armv8.2-a+sve -fomit-frame-pointer)
  target_link_libraries(vector_frame PRIVATE stacks_truth hh_base hh_unwind hh_profile)
endif()
