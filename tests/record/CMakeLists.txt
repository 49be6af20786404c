if(NOT HOTHEAP_TOOL)
  return()
endif()

hotheap_test_program(record_workload workload.c)
target_compile_options(record_workload PRIVATE -O1 -fomit-frame-pointer)

# Static programs have no .eh_frame_hdr. Sanitizers cannot be linked into one.
if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize")
  hotheap_test_program(record_workload_static workload.c)
  target_compile_options(record_workload_static PRIVATE -O1 -fomit-frame-pointer)
  target_link_options(record_workload_static PRIVATE -static)
endif()

hotheap_test_program(record_agent ${PROJECT_SOURCE_DIR}/docs/examples/agent.c)
target_link_libraries(record_agent PRIVATE hotheap_collector)

hotheap_unit_test(record_collector SOURCES collector_test.c LIBRARIES hotheap_collector)
hotheap_unit_test(record_signing SOURCES signing_test.c LIBRARIES hotheap_tool)
hotheap_fuzzer(fuzz_jit_map)
