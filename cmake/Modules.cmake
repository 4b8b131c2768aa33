# Include paths and warnings for all of the project's code.
add_library(hmax_options INTERFACE)
target_include_directories(hmax_options INTERFACE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(HMAX_WERROR)
  list(APPEND warnings -Werror)
endif()
target_compile_options(hmax_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")

# Where a build's programs find the OpenCV module: beside them, or where it was built.
set(HMAX_MODULE_FOLDER ${PROJECT_BINARY_DIR})
list(APPEND CMAKE_BUILD_RPATH $ORIGIN ${HMAX_MODULE_FOLDER})

# hmax_module(NAME [LIBRARY...]) makes hmax_NAME of the .cpp files in the current folder, and in its
# codecs, containers or search.
function(hmax_module name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp codecs/*.cpp containers/*.cpp search/*.cpp)
  add_library(hmax_${name} STATIC ${sources})
  target_link_libraries(hmax_${name} PUBLIC hmax_options ${ARGN})
endfunction()
