add_library(process_neighbour SHARED neighbour.c)
add_library(process_plugin MODULE plugin.c)
target_compile_options(process_neighbour PRIVATE -g -fno-builtin)
target_compile_options(process_plugin PRIVATE -g -fno-builtin)

add_library(process_steps OBJECT actor.c bare.c steps_faults.c steps_life.c steps_signals.c
            steps_stacks.c steps_stress.c)
target_include_directories(process_steps PRIVATE ..)
target_link_libraries(process_steps PUBLIC m)
set_source_files_properties(bare.c PROPERTIES COMPILE_OPTIONS
                            "-fno-asynchronous-unwind-tables;-fno-unwind-tables;-fomit-frame-pointer")
target_compile_options(process_steps PRIVATE -g -fno-builtin -fno-optimize-sibling-calls)

hotheap_test_program(actor)
target_link_libraries(actor PRIVATE process_steps process_neighbour)

hotheap_test_program(actor_linked)
target_link_libraries(actor_linked PRIVATE process_steps process_neighbour hotheap_static)

hotheap_test_program(actor_static neighbour.c)
target_link_libraries(actor_static PRIVATE process_steps hotheap_static)
target_link_options(actor_static PRIVATE -static LINKER:--eh-frame-hdr)

hotheap_unit_test(failed_writes SOURCES failed_writes.c LIBRARIES hh_base)
