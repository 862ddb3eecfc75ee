# CPack reads this once for each kind of package. The .deb depends on the system's libraries, where
# the tarball brings its own.
if(CPACK_GENERATOR STREQUAL "DEB")
  list(SUBLIST CPACK_INSTALL_CMAKE_PROJECTS 0 4 CPACK_INSTALL_CMAKE_PROJECTS)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The pooltune authors")
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, libhwy-dev, slurm-client")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Benchmarker and autotuner for pooling kernels")
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The program, and libpooltune with its headers.")
endif()
