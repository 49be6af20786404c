if(NOT HOTHEAP_TOOL)
  return()
endif()

hotheap_test_program(formats_known known.c tcmalloc_profile.cc)
hotheap_unit_test(formats_model SOURCES model_test.c LIBRARIES hotheap_tool)
hotheap_fuzzer(fuzz_load)
