# The program that the quick start and the manual profile. It is not installed.
add_executable(leaky-server leaky_server.c)
target_compile_options(leaky-server PRIVATE -O1 -g)
