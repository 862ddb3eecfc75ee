# What `cmake --install` puts beside the program. Nothing in it names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/pooltune)
set(data_dir ${CMAKE_INSTALL_DATADIR}/pooltune)

# Whoever has built the program, as scripts/quickstart does, can install.
add_dependencies(pooltune_app pooltune pooltune_static)
install(TARGETS pooltune EXPORT pooltune-shared)
install(TARGETS pooltune_static EXPORT pooltune-cpu)
install(DIRECTORY kernels/include/pooltune TYPE INCLUDE)
install(PROGRAMS scripts/pooltune-slurm TYPE BIN)
install(DIRECTORY configs examples share/schemas DESTINATION ${data_dir})
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC OPTIONAL)
install(FILES share/pooltune.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME pooltune)

install(EXPORT pooltune-shared NAMESPACE pooltune:: DESTINATION ${package_dir})
install(EXPORT pooltune-cpu NAMESPACE pooltune:: DESTINATION ${package_dir})
write_basic_package_version_file(pooltune-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/pooltune-config.cmake ${PROJECT_BINARY_DIR}/pooltune-config-version.cmake
  DESTINATION ${package_dir})

file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(pooltune_install_pkg_config name description needs)
  configure_file(cmake/pooltune.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

list(TRANSFORM OpenMP_CXX_LIB_NAMES PREPEND -l OUTPUT_VARIABLE openmp)
list(JOIN openmp " " openmp)
pooltune_install_pkg_config(pooltune "Tuned pooling kernels" "")
pooltune_install_pkg_config(pooltune-cpu "Tuned pooling kernels, static and for the CPU alone"
  "-lfmt -lhwy ${openmp} -lstdc++ -lm")
