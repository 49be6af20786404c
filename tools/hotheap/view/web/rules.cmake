# template.c holds the page, which bundle.cmake puts together from the files in page/.
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*)
set(page_template ${CMAKE_CURRENT_BINARY_DIR}/page.html)
add_custom_command(OUTPUT ${page_template}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${page_template} -P ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake
  DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake
  VERBATIM)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/template.c PROPERTIES
  COMPILE_DEFINITIONS PAGE_TEMPLATE="${page_template}"
  OBJECT_DEPENDS ${page_template})
