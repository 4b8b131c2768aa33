# Looks for a CUDA compiler that can build the back end, and sets HMAX_HAVE_CUDA.
set(HMAX_HAVE_CUDA OFF)
if(NOT HMAX_CUDA)
  message(STATUS "HMAX_CUDA is off: building for the CPU only")
  return()
endif()

# The toolkit's installers leave nvcc off the PATH.
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(HMAX_NVCC nvcc PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
  if(NOT HMAX_NVCC)
    message(STATUS "No nvcc was found: building for the CPU only")
    return()
  endif()
  set(nvcc ${HMAX_NVCC})
elseif(CMAKE_CUDA_COMPILER)
  set(nvcc ${CMAKE_CUDA_COMPILER})
else()
  set(nvcc $ENV{CUDACXX})
endif()

# Each nvcc has a newest GCC, which may be older than the system's own, as on Ubuntu 24.04.
if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compilers ${CMAKE_CUDA_HOST_COMPILER})
elseif(DEFINED ENV{CUDAHOSTCXX})
  set(host_compilers $ENV{CUDAHOSTCXX})
else()
  set(host_compilers ${CMAKE_CXX_COMPILER} g++-14 g++-13 g++-12 g++-11)
endif()
if(NOT HMAX_WORKING_NVCC STREQUAL nvcc OR NOT HMAX_CUDA_HOST)
  include(${CMAKE_CURRENT_LIST_DIR}/CudaHostCompiler.cmake)
  find_cuda_host_compiler(host ${nvcc} ${PROJECT_BINARY_DIR}/CMakeFiles ${host_compilers})
  if(NOT host)
    return()
  endif()
  set(HMAX_WORKING_NVCC ${nvcc} CACHE INTERNAL "The nvcc that last compiled C++20")
  set(HMAX_CUDA_HOST ${host} CACHE INTERNAL "The host compiler that it did so with")
endif()
set(CMAKE_CUDA_HOST_COMPILER ${HMAX_CUDA_HOST})
set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "CUDA compiler")

# Machine code runs on later cards of the same major version, so the first of each that nvcc knows
# covers every card from sm_75 on. The driver compiles the PTX of the last for newer ones.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(FILTER known INCLUDE REGEX "^(75|([89]|[1-9][0-9])0)$")
  list(REMOVE_DUPLICATES known)
  list(SORT known COMPARE NATURAL)
  list(POP_BACK known newest)
  list(TRANSFORM known APPEND -real)
  set(CMAKE_CUDA_ARCHITECTURES ${known} ${newest} CACHE STRING "GPU architectures to build for")
endif()

set(CMAKE_CUDA_RUNTIME_LIBRARY None) # The back end links cudart_static itself; its emulator must not.
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

# CMake before 3.25.2 does not know nvcc's flag for C++20.
if(NOT DEFINED CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_FLAGS_RELEASE "-O2")

set(HMAX_HAVE_CUDA ON)
message(STATUS "Building the CUDA back end for architectures ${CMAKE_CUDA_ARCHITECTURES}")
