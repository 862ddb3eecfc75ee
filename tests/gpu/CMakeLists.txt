# A vendor whose headers were not found is left out of each of these.
set(cache "POOLTUNE_CACHE_DIR=${PROJECT_BINARY_DIR}/gpu-cache")

pooltune_add_test(gpu_host_test SOURCES compile_cache_test.cpp families_test.cpp LIBRARIES pooltune_gpu)
if(NOT TARGET pooltune_cuda_headers AND NOT TARGET pooltune_rocm_headers)
  return()
endif()

pooltune_add_test(gpu_emulated_test
  SOURCES backend_test.cpp emulated.cpp emulator_test.cpp kernels_test.cpp library_test.cpp limits_test.cpp
  LIBRARIES pooltune pooltune_gpu pooltune_stand_ins)
set_tests_properties(gpu_emulated_test PROPERTIES ENVIRONMENT ${cache})

# Each conformance case is a process and a compilation, so the tests take a sample of them, and
# scripts/gpu-check takes all. The vendors' compilers give the same code with sanitizers as without.
if(POOLTUNE_SANITIZE)
  set(every 29)
else()
  set(every 5)
  pooltune_add_test(gpu_compilers_test SOURCES compilers_test.cpp LIBRARIES pooltune_gpu)
  set_tests_properties(gpu_compilers_test PROPERTIES ENVIRONMENT ${cache})
endif()

foreach(backend cuda rocm)
  if(TARGET pooltune_${backend}_headers)
    add_test(NAME conformance_${backend} COMMAND ${POOLTUNE_PYTHON}
      ${PROJECT_SOURCE_DIR}/tests/conformance/run_cases.py $<TARGET_FILE:pooltune_app>
      --backend ${backend} --every ${every})
    set_tests_properties(conformance_${backend} PROPERTIES
      ENVIRONMENT "${cache};LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/emulator")
  endif()
endforeach()
