# Defines POOLTUNE_KERNEL_HASH, for the source file USER, as a hash of the files that follow it.
# Stored records carry the hash, so that a change of kernels refreshes them.
function(pooltune_define_source_hash user)
  set(digests "")
  foreach(source IN LISTS ARGN)
    file(SHA256 ${source} digest)
    string(APPEND digests ${digest})
  endforeach()
  string(SHA256 hash "${digests}")
  string(SUBSTRING ${hash} 0 12 hash)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set_property(SOURCE ${user} APPEND PROPERTY COMPILE_DEFINITIONS POOLTUNE_KERNEL_HASH="${hash}")
endfunction()
