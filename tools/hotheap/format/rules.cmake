find_program(PROTOC_C protoc-c REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/pprof.pb-c.c ${generated}/pprof.pb-c.h
  COMMAND ${PROTOC_C} --c_out=${generated} -I${CMAKE_CURRENT_LIST_DIR} pprof.proto
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/pprof.proto
  VERBATIM)
target_sources(hotheap_tool PRIVATE ${generated}/pprof.pb-c.c ${generated}/pprof.pb-c.h)
target_include_directories(hotheap_tool SYSTEM PRIVATE ${generated})
