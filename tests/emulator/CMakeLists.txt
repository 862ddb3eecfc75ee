# Test-only stand-ins for the vendors' libraries, under their real names in build/emulator. They run
# the real device source on the CPU. Nothing here is installed.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulator)
set(CMAKE_CXX_VISIBILITY_PRESET default)

# Unoptimised, since nearly every kernel is compiled for one small run. A misaligned access, which
# the host would forgive, is caught in every build.
set(compile "'${CMAKE_CXX_COMPILER}' -std=c++17 -O0 -w -pipe -fPIC -shared -nostdlib -fvisibility=hidden")
string(APPEND compile " -fno-exceptions -ffp-contract=off -include '${CMAKE_CURRENT_SOURCE_DIR}/prelude.inc'")
if(POOLTUNE_SANITIZE)
  string(APPEND compile " -fsanitize=address,undefined,float-cast-overflow -fno-sanitize=null,pointer-overflow")
  string(APPEND compile " -fno-sanitize-address-use-after-scope -fno-sanitize-recover=all")
else()
  string(APPEND compile " -fsanitize=alignment -fsanitize-undefined-trap-on-error")
endif()

file(READ prelude.inc prelude)
file(READ hooks.h hooks)
string(SHA256 fingerprint "${compile}${CMAKE_CXX_COMPILER_VERSION}${prelude}${hooks}")
string(SUBSTRING ${fingerprint} 0 7 fingerprint)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS prelude.inc hooks.h)

add_library(pooltune_emulator SHARED block.cpp compilation.cpp machine.cpp)
target_link_libraries(pooltune_emulator PUBLIC pooltune_core)
set_source_files_properties(compilation.cpp PROPERTIES COMPILE_DEFINITIONS
  "POOLTUNE_EMULATOR_COMPILE=\"${compile}\";POOLTUNE_EMULATOR_FINGERPRINT=0x${fingerprint}")
# Sanitizers cannot follow a switch of fibers.
set_source_files_properties(block.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

# A program that links this finds the stand-ins already loaded, whatever its environment.
add_library(pooltune_stand_ins INTERFACE)
target_link_options(pooltune_stand_ins INTERFACE LINKER:--no-as-needed)
add_custom_target(emulator)

# Exported source launches its kernels through this; see runtime/cuda_runtime.h.
add_library(emulated_runtime SHARED runtime/launch.cpp)
target_link_libraries(emulated_runtime PRIVATE pooltune_emulator)
add_dependencies(emulator emulated_runtime)

# pooltune_add_stand_in(LIBRARY SOVERSION VENDOR sources…)
function(pooltune_add_stand_in library version vendor)
  add_library(emulated_${library} SHARED ${ARGN})
  set_target_properties(emulated_${library} PROPERTIES OUTPUT_NAME ${library} SOVERSION ${version})
  target_link_libraries(emulated_${library} PRIVATE pooltune_emulator pooltune_${vendor}_headers)
  target_link_libraries(pooltune_stand_ins INTERFACE emulated_${library})
  add_dependencies(emulator emulated_${library})
endfunction()

function(pooltune_read_number header macro result)
  file(STRINGS ${header} line REGEX "^#define +${macro} +[0-9]+")
  string(REGEX MATCH "[0-9]+" number "${line}")
  set(${result} ${number} PARENT_SCOPE)
endfunction()

if(TARGET pooltune_cuda_headers)
  pooltune_read_number(${POOLTUNE_CUDA_INCLUDE}/cuda.h CUDA_VERSION version)
  math(EXPR major "${version} / 1000")
  pooltune_add_stand_in(cuda 1 cuda cuda.cpp)
  pooltune_add_stand_in(nvrtc ${major} cuda nvrtc.cpp)
endif()
if(TARGET pooltune_cudnn_headers)
  pooltune_read_number(${POOLTUNE_CUDNN_INCLUDE}/cudnn_version.h CUDNN_MAJOR major)
  pooltune_add_stand_in(cudnn ${major} cudnn cudnn.cpp)
  target_link_libraries(emulated_cudnn PRIVATE pooltune_cuda_headers)
endif()
if(TARGET pooltune_rocm_headers)
  pooltune_read_number(${POOLTUNE_HIP_INCLUDE}/hip/hip_version.h HIP_VERSION_MAJOR major)
  if(major GREATER 5)
    pooltune_add_stand_in(amdhip64 ${major} rocm hip.cpp)
    pooltune_add_stand_in(hiprtc ${major} rocm hiprtc.cpp)
  else()
    pooltune_add_stand_in(amdhip64 ${major} rocm hip.cpp hiprtc.cpp)
  endif()
endif()
