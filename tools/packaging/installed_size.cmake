# CPack counts a symbolic link as the file that it leads to, and so each library three times.
foreach(package ${CPACK_PACKAGE_FILES})
  if(package MATCHES "\\.deb$")
    execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND sh -ec [[
      dpkg-deb --raw-extract "$0" "$0.tree"
      size=$(du -sk --apparent-size --exclude=DEBIAN "$0.tree" | cut -f1)
      sed -i "s/^Installed-Size:.*/Installed-Size: $size/" "$0.tree/DEBIAN/control"
      dpkg-deb --root-owner-group -Zgzip -z6 --build "$0.tree" "$0" >/dev/null
      rm -r "$0.tree"]] ${package})
  endif()
endforeach()
