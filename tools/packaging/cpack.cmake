# One tarball of everything, and a Debian package for each component. Nothing is stripped, so that
# profiles can name the functions inside the allocator.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The hotheap project")
set(CPACK_PACKAGE_FILE_NAME hotheap-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_POST_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/installed_size.cmake)

get_target_property(soversion hotheap_shared SOVERSION)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libhotheap${soversion})
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SUGGESTS "libunwind8, libzstd1")
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The libraries to preload or link, which need only libc.")

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libhotheap-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "Headers, the static library, and files for pkg-config and CMake.")
set(CPACK_COMPONENT_DEVELOPMENT_DEPENDS library)

set(CPACK_DEBIAN_TOOL_PACKAGE_NAME hotheap)
# These are loaded when first needed, so dpkg-shlibdeps does not see them.
string(REGEX MATCH "^[0-9]+" capstone_major "${TOOL_LIBRARIES_capstone_VERSION}")
set(CPACK_DEBIAN_TOOL_PACKAGE_DEPENDS "libcapstone${capstone_major}, libmicrohttpd12")
set(CPACK_DEBIAN_TOOL_PACKAGE_RECOMMENDS "graphviz, libcurl4")
set(CPACK_DEBIAN_TOOL_PACKAGE_SUGGESTS libdebuginfod1)
set(CPACK_DEBIAN_TOOL_DESCRIPTION "The hotheap command, which runs programs and reads their profiles.")
set(CPACK_COMPONENT_TOOL_DEPENDS library)

include(CPack)
