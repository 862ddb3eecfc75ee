# find_package(pooltune) gives pooltune::pooltune, the shared library. With COMPONENTS cpu it also
# gives the static pooltune::cpu, for which the libraries that it was built with must be there.
include(${CMAKE_CURRENT_LIST_DIR}/pooltune-shared.cmake)

foreach(pooltune_component IN LISTS pooltune_FIND_COMPONENTS)
  if(pooltune_component STREQUAL "cpu")
    enable_language(CXX)
    include(CMakeFindDependencyMacro)
    find_dependency(fmt)
    find_dependency(hwy)
    find_dependency(OpenMP COMPONENTS CXX)
    include(${CMAKE_CURRENT_LIST_DIR}/pooltune-cpu.cmake)
    set(pooltune_cpu_FOUND TRUE)
  elseif(pooltune_FIND_REQUIRED_${pooltune_component})
    set(pooltune_FOUND FALSE)
    set(pooltune_NOT_FOUND_MESSAGE "pooltune has no component ${pooltune_component}; its only one is cpu")
  endif()
endforeach()
