find_package(PkgConfig REQUIRED)
pkg_check_modules(UNWIND REQUIRED IMPORTED_TARGET libunwind)

hotheap_bench_program(bench_unwind unwind.c)
target_compile_options(bench_unwind PRIVATE -fomit-frame-pointer -fno-optimize-sibling-calls)
target_link_libraries(bench_unwind PRIVATE hh_base hh_unwind hh_profile PkgConfig::UNWIND)

hotheap_bench_program(bench_pauses pauses.c)
target_compile_options(bench_pauses PRIVATE -fno-optimize-sibling-calls)
target_include_directories(bench_pauses PRIVATE ${PROJECT_SOURCE_DIR}/src)
