# pooltune export --format cpp -o tuned.h && cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(pool_file LANGUAGES C)

find_package(pooltune REQUIRED)
add_executable(pool_file pool_file.c)
target_link_libraries(pool_file PRIVATE pooltune::pooltune)
