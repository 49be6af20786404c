# The hotheap command. All but main() is in hotheap_tool, which tests and fuzzers link too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(TOOL_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL
                  capstone glib-2.0 jansson libdw libelf libmicrohttpd libprotobuf-c
                  libunwind-generic libzstd ncursesw zlib)
find_library(IBERTY iberty REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(hotheap_tool STATIC ${sources})
target_include_directories(hotheap_tool PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(hotheap_tool PUBLIC HOTHEAP_VERSION="${PROJECT_VERSION}")
target_link_libraries(hotheap_tool PUBLIC PkgConfig::TOOL_LIBRARIES ${IBERTY} m)
target_link_options(hotheap_tool PUBLIC LINKER:--as-needed)

# A directory that generates sources or needs more flags says so in a rules.cmake of its own.
file(GLOB_RECURSE rule_files CONFIGURE_DEPENDS rules.cmake)
foreach(rule_file ${rule_files})
  include(${rule_file})
endforeach()

# The library's target is called hotheap.
add_executable(hotheap_command cli/main.c)
set_target_properties(hotheap_command PROPERTIES OUTPUT_NAME hotheap)
target_link_libraries(hotheap_command PRIVATE hotheap_tool)
