# Without that sloppiness, ccache passes over every file that uses a precompiled header.
find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE_PROGRAM})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

# Include paths and warnings for all of the project's code.
add_library(hmax_options INTERFACE)
target_include_directories(hmax_options INTERFACE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(HMAX_WERROR)
  list(APPEND warnings -Werror)
endif()
target_compile_options(hmax_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")

# In a run path, the folder of the file that has it.
if(APPLE)
  set(HMAX_ORIGIN @loader_path)
else()
  set(HMAX_ORIGIN $ORIGIN)
endif()

# Where a build's programs find the modules: beside them, or where they were built.
set(HMAX_MODULE_FOLDER ${PROJECT_BINARY_DIR})
list(APPEND CMAKE_BUILD_RPATH ${HMAX_ORIGIN} ${HMAX_MODULE_FOLDER})

# Parsing the standard library is a third of the time that most files take.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(hmax_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
foreach(header algorithm array bit chrono cmath filesystem functional iomanip map memory mutex
    numeric optional set span sstream string variant vector)
  target_precompile_headers(hmax_precompiled PRIVATE <${header}>)
endforeach()

# hmax_precompile(TARGET) uses that, for a target with the usual options.
function(hmax_precompile target)
  target_precompile_headers(${target} REUSE_FROM hmax_precompiled)
  target_compile_options(${target} PRIVATE -fPIC) # A program would get -fPIE.
endfunction()

# hmax_module(NAME [LIBRARY...]) makes hmax_NAME of the .cpp files in the current folder, and in its
# codecs, containers or search.
function(hmax_module name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp codecs/*.cpp containers/*.cpp search/*.cpp)
  add_library(hmax_${name} STATIC ${sources})
  target_link_libraries(hmax_${name} PUBLIC hmax_options ${ARGN})
  if(NOT name MATCHES "^(cpu|cuda)$") # Those have options of their own.
    hmax_precompile(hmax_${name})
  endif()
endfunction()

# hmax_loaded_module(NAME LIBRARY...) makes libhmax_NAME.so of the folder module, for
# system/module.h to load.
function(hmax_loaded_module name)
  set(target hmax_${name}_module)
  file(GLOB sources CONFIGURE_DEPENDS module/*.cpp)
  add_library(${target} MODULE ${sources})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME hmax_${name}
    LIBRARY_OUTPUT_DIRECTORY ${HMAX_MODULE_FOLDER} CXX_VISIBILITY_PRESET hidden)
  target_compile_definitions(${target} PRIVATE HMAX_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${target} PRIVATE hmax_options ${ARGN})
  # What a module needs and lacks is then an error when it is linked or loaded, and never later.
  target_link_options(${target} PRIVATE "$<$<PLATFORM_ID:Linux>:LINKER:-z,defs;LINKER:-z,now>")
  add_dependencies(hmax_${name} ${target})
endfunction()
