find_package(hwy 1.0.3 REQUIRED)

file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE cpu_headers CONFIGURE_DEPENDS *.h)
add_library(pooltune_cpu STATIC ${cpu_sources})
target_link_libraries(pooltune_cpu PUBLIC pooltune_core PRIVATE hwy::hwy)
pooltune_define_source_hash(cpu_backend.cpp ${cpu_sources} ${cpu_headers})

# GCC keeps a struct of several vectors in memory if it is over a limit meant for the baseline target.
target_compile_options(pooltune_cpu PRIVATE
  $<$<CXX_COMPILER_ID:GNU>:--param=sra-max-scalarization-size-Ospeed=1024>)

if(POOLTUNE_SANITIZE)
  # ASan cannot see the masked loads of the wider targets, which the tests put against unmapped pages.
  target_compile_definitions(pooltune_cpu PRIVATE HWY_COMPILE_ONLY_STATIC)
  # These checks put every vector temporary in memory, and the build takes twenty times as long.
  target_compile_options(pooltune_cpu PRIVATE -fno-sanitize-address-use-after-scope
    -fno-sanitize=null,alignment,object-size,vptr,pointer-overflow)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Three targets keep the build short. Highway's scalar one lacks the shuffles that kernels need.
  target_compile_definitions(pooltune_cpu PRIVATE
    HWY_WANT_SSSE3=1 "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSSE3))")
  # This needs no instruction of that CPU's. The generic tuning makes indices a tenth slower.
  target_compile_options(pooltune_cpu PRIVATE -mtune=skylake-avx512)
else()
  # The kernels keep vectors in arrays, which SVE's and RISC-V's sizeless types do not allow.
  target_compile_definitions(pooltune_cpu PRIVATE HWY_COMPILE_ONLY_STATIC)
  # Highway turns these on with a pragma, which GCC does not apply to implicit constructors.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    target_compile_options(pooltune_cpu PRIVATE -march=armv8-a+crypto)
  endif()
endif()
