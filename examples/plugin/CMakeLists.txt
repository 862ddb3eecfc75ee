cmake_minimum_required(VERSION 3.22)
project(my_pool LANGUAGES C)

find_path(POOLTUNE_INCLUDE_DIR pooltune/plugin.h REQUIRED)
add_library(my_pool MODULE my_pool.c)
target_include_directories(my_pool PRIVATE ${POOLTUNE_INCLUDE_DIR})
