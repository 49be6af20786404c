# lib/hotheap/compat: gperftools' file names, as relative links to ours. The loader opens a file once
# however many of its names a program asks for.
set(compat_directory ${CMAKE_INSTALL_LIBDIR}/hotheap/compat)
get_target_property(soversion hotheap_shared SOVERSION)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hotheap/compat ${CMAKE_CURRENT_BINARY_DIR}/compat)

# An optional fourth argument is the target in the installed tree, if that differs.
function(hotheap_compat_link name component target)
  file(CREATE_LINK ${target} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hotheap/compat/${name} SYMBOLIC)
  if(ARGN)
    set(target ${ARGN})
  endif()
  file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/compat/${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/compat/${name} DESTINATION ${compat_directory}
          COMPONENT ${component})
endfunction()

function(hotheap_compat_library name version ours)
  hotheap_compat_link(lib${name}.so.${version} library ../../lib${ours}.so.${soversion})
  hotheap_compat_link(lib${name}.so library ../../lib${ours}.so.${soversion})
  hotheap_compat_link(lib${name}.a development ../../libhotheap.a)
endfunction()

hotheap_compat_library(profiler 0 hotheap_cpu)
foreach(name tcmalloc tcmalloc_and_profiler tcmalloc_debug tcmalloc_minimal tcmalloc_minimal_debug)
  hotheap_compat_library(${name} 4 hotheap)
endforeach()
# A program that is linked here asks for our sonames.
foreach(name libhotheap.so.${soversion} libhotheap_cpu.so.${soversion})
  hotheap_compat_link(${name} library ../../${name})
endforeach()

if(HOTHEAP_TOOL)
  file(RELATIVE_PATH installed_tool ${CMAKE_INSTALL_FULL_LIBDIR}/hotheap/compat
       ${CMAKE_INSTALL_FULL_BINDIR}/hotheap)
  foreach(name pprof google-pprof)
    hotheap_compat_link(${name} tool ../../../bin/hotheap ${installed_tool})
  endforeach()
endif()
