hotheap_test_program(views_containers containers.cc)
target_compile_options(views_containers PRIVATE -O1)

hotheap_test_program(views_rounds rounds.c)

# Two builds of one program, whose functions lie at different addresses.
hotheap_test_program(views_before two_builds.c)
hotheap_test_program(views_after two_builds.c)
target_compile_definitions(views_after PRIVATE AFTER)

hotheap_test_program(views_sorter sorter.cc)
target_compile_options(views_sorter PRIVATE -O2 -g)
