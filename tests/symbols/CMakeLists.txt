if(HOTHEAP_TOOL)
  hotheap_unit_test(demangle_test SOURCES demangle_test.c LIBRARIES hotheap_tool)
  hotheap_unit_test(line_table_test SOURCES line_table_test.c LIBRARIES hotheap_tool)
endif()
