# An active conda environment gives the build all its libraries, or none. Left alone, CMake would
# mix the environment's with the system's, and headers with libraries of another version.
set(conda "$ENV{CONDA_PREFIX}")
cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST named_prefixes)
list(APPEND named_prefixes ${CMAKE_PREFIX_PATH})
if(NOT conda OR conda IN_LIST named_prefixes)
  return()
endif()

# These two headers mark environment.yml, here and in scripts/install_packages.sh. Highway's alone
# would not: it comes with OpenCV.
if(EXISTS ${conda}/include/hwy/highway.h AND EXISTS ${conda}/include/CLI/CLI.hpp)
  message(STATUS "Building with the libraries of ${conda}")
  list(APPEND CMAKE_PREFIX_PATH ${conda})
  # On Linux its compilers put no ar on the path, but know of one.
  if(NOT CMAKE_AR)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-prog-name=ar
      OUTPUT_VARIABLE CMAKE_AR OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
else()
  message(STATUS "${conda} lacks packages of environment.yml: building with the system's libraries")
  list(APPEND CMAKE_IGNORE_PATH ${conda})
  find_program(PKG_CONFIG_EXECUTABLE pkg-config PATHS /usr/local/bin /usr/bin NO_DEFAULT_PATH)
endif()
