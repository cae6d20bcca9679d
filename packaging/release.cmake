# The toolchain of scripts/release: conda-forge's compiler and glibc 2.17, in JITSIGHT_TOOLCHAIN,
# with this machine's headers for everything else, which are the versions that the tests run on.
set(JITSIGHT_OLDEST_GLIBC 2.17)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES JITSIGHT_TOOLCHAIN)
set(CMAKE_CXX_COMPILER ${JITSIGHT_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_LIBRARY_ARCHITECTURE x86_64-linux-gnu)

# -idirafter, so that the old glibc's headers win over this machine's.
string(JOIN " " CMAKE_CXX_FLAGS_INIT
  "-isystem \"${JITSIGHT_TOOLCHAIN}/kernel\""
  "-idirafter /usr/include -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}"
  "-include \"${CMAKE_CURRENT_LIST_DIR}/old_glibc.h\" -DFMT_HEADER_ONLY")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static-libstdc++ -static-libgcc -Wl,--as-needed")
set(CMAKE_CXX_STANDARD_LIBRARIES_INIT "-lpthread -ldl -lrt")
find_library(ZLIB_LIBRARY libz.a PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 REQUIRED)
