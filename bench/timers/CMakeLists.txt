hotheap_bench_program(bench_timers timers.c)
target_link_libraries(bench_timers PRIVATE hotheap::hotheap)
