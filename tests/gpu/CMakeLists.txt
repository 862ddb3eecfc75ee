# A vendor whose headers were not found is left out of each of these.
set(cache "POOLTUNE_CACHE_DIR=${PROJECT_BINARY_DIR}/gpu-cache")

pooltune_add_test(gpu_host_test SOURCES compile_cache_test.cpp families_test.cpp LIBRARIES pooltune_gpu)

if(TARGET pooltune_cuda_headers OR TARGET pooltune_rocm_headers)
  pooltune_add_test(gpu_emulated_test
    SOURCES backend_test.cpp emulated.cpp emulator_test.cpp kernels_test.cpp limits_test.cpp
    LIBRARIES pooltune_gpu pooltune_stand_ins)
  pooltune_add_test(gpu_compilers_test SOURCES compilers_test.cpp LIBRARIES pooltune_gpu)
  set_tests_properties(gpu_emulated_test gpu_compilers_test PROPERTIES ENVIRONMENT ${cache})
endif()
