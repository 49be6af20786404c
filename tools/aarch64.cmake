# Cross-builds the libraries with gcc, or with -DCMAKE_C_COMPILER=clang:
#   cmake -B build-aarch64 --toolchain tools/aarch64.cmake -DHOTHEAP_TOOL=OFF
# Both need Debian's gcc-aarch64-linux-gnu and libc6-dev-arm64-cross.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
if(NOT CMAKE_C_COMPILER)
  set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
endif()
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)
# Return addresses are signed, as in most distributions' builds.
set(CMAKE_C_FLAGS_INIT -mbranch-protection=standard)
