# The hotheap command, its manual and completions, and the collector, which is built from it.
install(TARGETS hotheap_command COMPONENT tool)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC COMPONENT tool)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC COMPONENT tool)

hotheap_export(hotheap_collector collector)
install(TARGETS hotheap_collector EXPORT hotheap-collector COMPONENT tool)
install(EXPORT hotheap-collector NAMESPACE hotheap:: DESTINATION ${package_directory} COMPONENT tool)
hotheap_install_pkg_config(hotheap_collector tool)

install(FILES completion.bash RENAME hotheap
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT tool)
install(FILES completion.zsh RENAME _hotheap
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions COMPONENT tool)

find_program(HELP2MAN help2man)
if(NOT HELP2MAN OR CMAKE_CROSSCOMPILING)
  message(STATUS "No man pages: they need help2man and a tool that runs here")
  return()
endif()
add_custom_command(OUTPUT man1/hotheap.1 DEPENDS hotheap_command man-pages VERBATIM
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man-pages $<TARGET_FILE:hotheap_command> man1)
add_custom_target(hotheap_man_pages ALL DEPENDS man1/hotheap.1)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 TYPE MAN COMPONENT tool)
