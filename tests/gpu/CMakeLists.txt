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

# Each case is a process and a compilation, so this takes a sample; scripts/gpu-check runs them all.
foreach(backend cuda rocm)
  if(TARGET pooltune_${backend}_headers)
    add_test(NAME conformance_${backend} COMMAND ${POOLTUNE_PYTHON}
      ${PROJECT_SOURCE_DIR}/tests/conformance/run_cases.py $<TARGET_FILE:pooltune_app> --backend ${backend} --every 7)
    set_tests_properties(conformance_${backend} PROPERTIES
      ENVIRONMENT "${cache};LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/emulator")
  endif()
endforeach()
