find_package(CLI11 REQUIRED)

file(GLOB commands CONFIGURE_DEPENDS pooltune/*.cpp)
add_executable(pooltune_app ${commands})
set_target_properties(pooltune_app PROPERTIES
  OUTPUT_NAME pooltune
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(pooltune_app PRIVATE pooltune_tuner CLI11::CLI11)
pooltune_optimise_lightly(pooltune_app)
pooltune_compile_together(pooltune_app)
install(TARGETS pooltune_app)
