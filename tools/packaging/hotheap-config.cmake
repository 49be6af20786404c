include(${CMAKE_CURRENT_LIST_DIR}/hotheap-libraries.cmake)
# hotheap::collector comes with the tool, whose libraries it shares.
include(${CMAKE_CURRENT_LIST_DIR}/hotheap-collector.cmake OPTIONAL)
