if(HOTHEAP_TOOL)
  hotheap_bench_program(bench_symbolize symbolize.c)
  target_link_libraries(bench_symbolize PRIVATE hotheap_tool)
endif()
