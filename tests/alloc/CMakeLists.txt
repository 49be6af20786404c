hotheap_unit_test(alloc_model SOURCES model.c invariants.c LIBRARIES hh_alloc hh_base)
set_tests_properties(alloc/alloc_model PROPERTIES LABELS concurrent)
hotheap_unit_test(alloc_parts SOURCES parts.c LIBRARIES hh_alloc hh_base)

hotheap_test_program(alloc_contract contract.c)
hotheap_test_program(alloc_contract_cxx contract.cc)
hotheap_test_program(alloc_replaced_new replaced_new.cc)
hotheap_test_program(alloc_misuse misuse.c)
hotheap_test_program(alloc_memory memory.c)
foreach(program alloc_contract alloc_contract_cxx alloc_misuse)
  # They make the calls that compilers warn of.
  target_compile_options(${program} PRIVATE -w)
endforeach()

foreach(program alloc_contract_cxx alloc_replaced_new)
  target_compile_options(${program} PRIVATE -std=gnu++17 -fsized-deallocation)
endforeach()

add_library(alloc_plugin MODULE plugin.cc)
