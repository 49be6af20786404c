# What `cmake --install` puts where, in three components: library, development and tool.
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/hotheap)
file(RELATIVE_PATH includedir_from_libdir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

function(hotheap_export target name)
  add_library(hotheap::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

function(hotheap_install_pkg_config library component)
  configure_file(hotheap.pc.in ${library}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${library}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT ${component})
endfunction()

hotheap_export(hotheap_shared hotheap)
hotheap_export(hotheap_cpu cpu)
hotheap_export(hotheap_static static)
foreach(target hotheap_shared hotheap_cpu hotheap_static)
  # A program needs no symbol of ours to be profiled, so the linker must be told to keep us.
  set(file $<TARGET_FILE:$<TARGET_NAME:${target}>>)
  target_link_options(${target} INTERFACE
                      LINKER:--push-state,--no-as-needed,--whole-archive,${file},--pop-state)
endforeach()

# The unversioned names are what people preload, so they come with the libraries.
install(TARGETS hotheap_shared hotheap_cpu hotheap_static EXPORT hotheap-libraries
        LIBRARY COMPONENT library ARCHIVE COMPONENT development)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE COMPONENT development)

write_basic_package_version_file(hotheap-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT hotheap-libraries NAMESPACE hotheap:: DESTINATION ${package_directory}
        COMPONENT development)
install(FILES hotheap-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/hotheap-config-version.cmake
        DESTINATION ${package_directory} COMPONENT development)
hotheap_install_pkg_config(hotheap development)
hotheap_install_pkg_config(hotheap_cpu development)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright TYPE DOC COMPONENT library)

include(compat.cmake)
if(HOTHEAP_TOOL)
  include(tool.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cpack.cmake)
endif()
