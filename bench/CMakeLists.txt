# The programs that the suites run. Each directory with a CMakeLists.txt adds its own.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(Threads REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin)

# The compiler may not remove a measured call to the allocator.
function(hotheap_bench_program name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE -O2 -g -fno-builtin-malloc -fno-builtin-calloc
                         -fno-builtin-realloc -fno-builtin-free -fno-builtin-aligned_alloc)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/bench)
  target_link_libraries(${name} PRIVATE Threads::Threads)
endfunction()

hotheap_bench_program(bench_launch launch.c)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file ${lists})
  get_filename_component(directory ${list_file} DIRECTORY)
  add_subdirectory(${directory})
endforeach()
