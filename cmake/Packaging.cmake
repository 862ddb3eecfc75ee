# `cpack` makes a .deb, or a tarball that runs from wherever it is unpacked. Both bring the libraries
# that the program links. The tarball also has gpu-check with what that reads, laid out as in the
# source tree.
set(libraries COMPONENT libraries EXCLUDE_FROM_ALL)
set(bundle COMPONENT bundle EXCLUDE_FROM_ALL)
set(bundled_libraries lib/pooltune)

set_property(TARGET pooltune_app APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../${bundled_libraries}")
file(RELATIVE_PATH bundled_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_PREFIX}/${bundled_libraries})
set_property(TARGET pooltune APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bundled_from_libraries}")
# To change the path when it installs, CMake would pad it with empty entries, which mean the current
# folder.
set_target_properties(pooltune_app pooltune PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
# The older kind of path also serves the libraries' own needs, such as zlib for Protocol Buffers.
target_link_options(pooltune_app PRIVATE LINKER:--disable-new-dtags)
install(PROGRAMS scripts/gpu-check DESTINATION scripts ${bundle})
install(DIRECTORY tests/conformance DESTINATION tests ${bundle} USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(DIRECTORY configs docs DESTINATION . ${bundle})
install(FILES README.md LICENSE DESTINATION . ${bundle} OPTIONAL)
install(CODE "set(program \"$<TARGET_FILE:pooltune_app>\")\nset(destination ${bundled_libraries})" ${libraries})
install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/BundleLibraries.cmake ${libraries})

set(CPACK_GENERATOR TGZ)
string(REGEX MATCH "^[0-9]+" CPACK_POOLTUNE_GCC_MAJOR ${CMAKE_CXX_COMPILER_VERSION})
set(CPACK_STRIP_FILES ON)
string(TOLOWER "pooltune-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_PACKAGE_FILE_NAME)
set(CPACK_INSTALL_CMAKE_PROJECTS "")
foreach(component IN ITEMS ALL libraries bundle)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} pooltune ${component} /)
endforeach()
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageKinds.cmake)
include(CPack)
