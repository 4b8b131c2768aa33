cmake_minimum_required(VERSION 3.22)
project(hmax VERSION 1.0.0 DESCRIPTION "Fast HMAX features from folders of images" LANGUAGES C CXX)

option(HMAX_CUDA "Build the CUDA back end if nvcc is found" ON)
option(HMAX_TESTS "Define the test targets" ON)
option(HMAX_BACKENDS_ONLY "Build only the back ends and their tests, which need no file formats" OFF)
option(HMAX_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2") # Assertions stay on: none is in an inner loop.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

include(Modules)
find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(PkgConfig REQUIRED)

add_subdirectory(src)
if(HMAX_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
