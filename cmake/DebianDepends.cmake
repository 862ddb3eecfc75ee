# Runs once the .deb's files are staged, and asks for the newest glibc that any of them needs.
# dpkg-shlibdeps would also ask for the system's copies of the libraries that we bring.
file(GLOB_RECURSE binaries ${CPACK_TEMPORARY_DIRECTORY}/usr/bin/pooltune ${CPACK_TEMPORARY_DIRECTORY}/usr/lib/*.so*)
execute_process(COMMAND objdump --private-headers ${binaries} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "GLIBC_[0-9.]+" versions "${headers}")
list(SORT versions COMPARE NATURAL)
list(POP_BACK versions newest)
string(REPLACE GLIBC_ "" newest ${newest})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${newest}), libgcc-s1, libstdc++6 (>= ${CPACK_POOLTUNE_GCC_MAJOR})")
