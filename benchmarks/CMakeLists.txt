foreach(program IN ITEMS library_overhead library_tables)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE pooltune pooltune_tuner)
endforeach()

foreach(program IN ITEMS replay_search database_scale)
  add_executable(${program} EXCLUDE_FROM_ALL search/${program}.cpp)
  target_link_libraries(${program} PRIVATE pooltune_tuner)
endforeach()

foreach(percent IN ITEMS 100 125 200)
  add_library(slowed_${percent} MODULE EXCLUDE_FROM_ALL gate/slowed_plugin.c)
  target_compile_definitions(slowed_${percent} PRIVATE "SLOWDOWN=(${percent} / 100.0)")
  target_link_libraries(slowed_${percent} PRIVATE pooltune)
endforeach()

add_executable(write_cubins EXCLUDE_FROM_ALL gpu_code/write_cubins.cpp)
target_link_libraries(write_cubins PRIVATE pooltune_tuner)
