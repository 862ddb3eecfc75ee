# Runs at packaging time. Copies the shared libraries that `program` links to `destination`, each
# with its licence where Debian's package manager knows it.
#
# The C and C++ runtimes stay the host's: a vendor's library may need newer ones than ours.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
set(folder ${CMAKE_INSTALL_PREFIX}/${destination})
foreach(library IN LISTS libraries)
  file(INSTALL ${library} DESTINATION ${folder} FOLLOW_SYMLINK_CHAIN)
  file(REAL_PATH ${library} real)
  execute_process(COMMAND dpkg-query --search ${real} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(package AND EXISTS /usr/share/doc/${package}/copyright)
    file(INSTALL /usr/share/doc/${package}/copyright DESTINATION ${folder}/licences RENAME ${package})
  endif()
endforeach()
