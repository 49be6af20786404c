cmake_minimum_required(VERSION 3.22)
project(hotheap VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A fast malloc with heap and CPU profilers built in")

include(GNUInstallDirs)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
else()
  set(BUILD_TESTING OFF) # the cached one is about the enclosing project's tests
endif()
option(HOTHEAP_TOOL "Build the hotheap command, which needs libraries" ${PROJECT_IS_TOP_LEVEL})
option(HOTHEAP_BENCH "Build the benchmark's workloads" ${BUILD_TESTING})
option(HOTHEAP_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra $<$<BOOL:${HOTHEAP_WERROR}>:-Werror>)

# The build tree has the shape of the installed one, so the tool finds the library in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_subdirectory(src)
if(HOTHEAP_TOOL)
  add_subdirectory(tools/hotheap)
  add_subdirectory(tools/example)
endif()
add_subdirectory(tools/packaging)
if(HOTHEAP_BENCH)
  add_subdirectory(bench)
endif()
if(BUILD_TESTING AND HOTHEAP_TOOL)
  enable_testing()
  add_subdirectory(tests)
endif()
