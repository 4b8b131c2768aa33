cmake_minimum_required(VERSION 3.22)
project(example CXX)

find_package(hmax 1 REQUIRED)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE hmax::hmax)
