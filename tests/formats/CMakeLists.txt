if(NOT HOTHEAP_TOOL)
  return()
endif()

hotheap_test_program(formats_known known.c tcmalloc_profile.cc)
hotheap_unit_test(formats_model SOURCES model_test.c LIBRARIES hotheap_tool)

if(HOTHEAP_FUZZ) # set by ./fuzz
  set(sanitize -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_executable(fuzz_load fuzz_load.c)
  target_compile_options(hotheap_tool PUBLIC ${sanitize} -fsanitize=fuzzer-no-link)
  target_link_options(fuzz_load PRIVATE ${sanitize} -fsanitize=fuzzer)
else()
  add_library(fuzz_load OBJECT fuzz_load.c)
endif()
target_link_libraries(fuzz_load PRIVATE hotheap_tool)
