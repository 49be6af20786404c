hotheap_unit_test(heap_poisson SOURCES poisson.c LIBRARIES hh_base m)
hotheap_unit_test(heap_tables SOURCES tables.c
                  LIBRARIES hh_heap hh_profile hh_unwind hh_alloc hh_base)
set_tests_properties(heap/heap_tables PROPERTIES LABELS concurrent)

hotheap_test_program(heap_known known.c)
hotheap_test_program(heap_patterns patterns.c)
