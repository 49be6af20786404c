# The collector as a library of its own. It takes what it needs from the tool's archive, and
# exports only its header.
target_include_directories(hotheap_tool PUBLIC ${PROJECT_SOURCE_DIR}/include)
set_target_properties(hotheap_tool PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

add_library(hotheap_collector SHARED ${CMAKE_CURRENT_LIST_DIR}/collector.c)
set_target_properties(hotheap_collector PROPERTIES SOVERSION 0 C_VISIBILITY_PRESET hidden)
target_include_directories(hotheap_collector
                           INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(hotheap_collector PRIVATE hotheap_tool)
target_link_options(hotheap_collector PRIVATE LINKER:--exclude-libs,ALL)
