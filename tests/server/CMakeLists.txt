hotheap_test_program(patient patient.c)
target_compile_options(patient PRIVATE -O1)
