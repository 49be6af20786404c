# What `hotheap run` needs to find the libraries, wherever the installed tree is moved.
file(RELATIVE_PATH libdir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(SOURCE cli/run.c APPEND PROPERTY COMPILE_DEFINITIONS
             HOTHEAP_LIBDIR_FROM_BINDIR="${libdir_from_bindir}"
             HOTHEAP_SONAME="$<TARGET_SONAME_FILE_NAME:hotheap_shared>"
             HOTHEAP_CPU_SONAME="$<TARGET_SONAME_FILE_NAME:hotheap_cpu>")
