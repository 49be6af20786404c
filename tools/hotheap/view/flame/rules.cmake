# flame.c holds the script that goes into every SVG.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/flame.c PROPERTIES
  COMPILE_DEFINITIONS FLAME_SCRIPT="${CMAKE_CURRENT_LIST_DIR}/flame.js"
  OBJECT_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/flame.js)
