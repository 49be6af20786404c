# template.c holds the page, which bundle.cmake puts together from the files in page/.
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*)
find_file(DAGRE_SCRIPT dagre.min.js REQUIRED NO_CMAKE_FIND_ROOT_PATH
  DOC "dagre's bundle for browsers, which lays out the page's call graph"
  PATHS /usr/lib/python3/dist-packages/xstatic/pkg/dagre/data /usr/share/nodejs/dagre/dist)
set(page_template ${CMAKE_CURRENT_BINARY_DIR}/page.html)
add_custom_command(OUTPUT ${page_template}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${page_template} -DDAGRE_SCRIPT=${DAGRE_SCRIPT}
          -P ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake
  DEPENDS ${page_files} ${DAGRE_SCRIPT} ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake
  VERBATIM)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/template.c PROPERTIES
  COMPILE_DEFINITIONS PAGE_TEMPLATE="${page_template}"
  OBJECT_DEPENDS ${page_template})
