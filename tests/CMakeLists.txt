# Each directory here tests one area and lists the Debian packages it needs in packages.txt.
# tools/check repeats the tests labelled tool, tool-script or concurrent under sanitizers.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# A program with a known answer, which pytest finds by name. Its calls to malloc stay as written.
function(hotheap_test_program name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE -g -fno-builtin -fno-optimize-sibling-calls)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE Threads::Threads)
endfunction()

# A cmocka program.
function(hotheap_unit_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  hotheap_test_program(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} PkgConfig::CMOCKA)
  get_filename_component(area ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  add_test(NAME ${area}/${name} COMMAND ${name})
  set_tests_properties(${area}/${name} PROPERTIES TIMEOUT 120)
  if(hotheap_tool IN_LIST ARG_LIBRARIES)
    set_tests_properties(${area}/${name} PROPERTIES LABELS tool)
  endif()
endfunction()

# An entry point for libFuzzer. formats/fuzz links and runs it; other builds only compile it.
function(hotheap_fuzzer name)
  if(HOTHEAP_FUZZ)
    set(sanitize -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    add_executable(${name} ${name}.c)
    target_compile_options(hotheap_tool PUBLIC ${sanitize} -fsanitize=fuzzer-no-link)
    target_link_options(${name} PRIVATE ${sanitize} -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${name}.c)
  endif()
  target_link_libraries(${name} PRIVATE hotheap_tool)
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file ${areas})
  get_filename_component(directory ${list_file} DIRECTORY)
  add_subdirectory(${directory})
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(script ${scripts})
  string(REGEX REPLACE "/test_(.*)\\.py$" "/\\1" name ${script})
  add_test(NAME ${name} COMMAND ${PYTEST} -q ${script} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300
                       ENVIRONMENT "HOTHEAP_BUILD=${PROJECT_BINARY_DIR}")
  if(name MATCHES "^(formats|record|run|server|symbols|views|web)/")
    set_tests_properties(${name} PROPERTIES LABELS tool-script)
  endif()
endforeach()
# A thread that shares its core can run for a long time between ticks without meeting one.
# These tests compare samples with known times, so they run alone.
set_tests_properties(stacks/cpu process/sampling dropin/api dropin/gperftools PROPERTIES RUN_SERIAL ON)
