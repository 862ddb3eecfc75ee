set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
# The kernels unroll and vectorise by hand, so -O3 would only lengthen the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# Clang does not see a lambda step a loop's variable.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-for-loop-analysis>)
if(POOLTUNE_WERROR)
  add_compile_options(-Werror)
endif()

if(POOLTUNE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1)
  # This is also the build in which the kernels assert what they assume.
  add_compile_options(-UNDEBUG)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# For code that is never timed and handles little data: it builds in two thirds of the time.
function(pooltune_optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:$<IF:$<BOOL:${POOLTUNE_SANITIZE}>,-O0,-O1>>)
endfunction()

# Compiles a target's sources as one. Most of a file's time goes on the same heavy headers.
function(pooltune_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${POOLTUNE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()
