pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
target_link_libraries(hotheap_tool PUBLIC PkgConfig::DEFLATE)
