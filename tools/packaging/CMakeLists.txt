# What `cmake --install` puts where, in three components: library, development and tool.
include(CMakePackageConfigHelpers)

# A program needs no symbol of ours to be profiled, so the linker must be told to keep us.
function(hotheap_export target name keep)
  add_library(hotheap::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_options(${target} INTERFACE
                      "LINKER:--push-state,${keep},$<TARGET_FILE:$<TARGET_NAME:${target}>>,--pop-state")
endfunction()
hotheap_export(hotheap_shared hotheap --no-as-needed)
hotheap_export(hotheap_cpu cpu --no-as-needed)
hotheap_export(hotheap_static static --whole-archive)

# The unversioned names are what people preload, so they come with the libraries.
install(TARGETS hotheap_shared hotheap_cpu hotheap_static EXPORT hotheap
        LIBRARY COMPONENT library ARCHIVE COMPONENT development)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE OPTIONAL COMPONENT development)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/hotheap)
write_basic_package_version_file(hotheap-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT hotheap FILE hotheap-config.cmake NAMESPACE hotheap::
        DESTINATION ${package_directory} COMPONENT development)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hotheap-config-version.cmake
        DESTINATION ${package_directory} COMPONENT development)

file(RELATIVE_PATH includedir_from_libdir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(library hotheap hotheap_cpu)
  configure_file(hotheap.pc.in ${library}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${library}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright TYPE DOC COMPONENT library)

if(HOTHEAP_TOOL)
  include(tool.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cpack.cmake)
endif()
