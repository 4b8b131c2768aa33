add_library(hmax_opencv_module MODULE module/module.cpp)
set_target_properties(hmax_opencv_module PROPERTIES
  OUTPUT_NAME hmax_opencv LIBRARY_OUTPUT_DIRECTORY ${HMAX_MODULE_FOLDER} CXX_VISIBILITY_PRESET hidden)
target_compile_definitions(hmax_opencv_module PRIVATE HMAX_VERSION="${PROJECT_VERSION}")
target_link_libraries(hmax_opencv_module PRIVATE hmax_options)
# What the module needs and lacks is then an error when it is linked or loaded, and never later.
target_link_options(hmax_opencv_module PRIVATE LINKER:-z,defs LINKER:-z,now)

# OpenCV's parts are found one by one, because Debian ships its CMake files only with the package
# that pulls in all of them.
find_path(OPENCV_INCLUDE_DIR opencv2/imgcodecs.hpp PATH_SUFFIXES opencv4 opencv5 REQUIRED)
target_include_directories(hmax_opencv_module SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})
foreach(part imgcodecs imgproc core)
  find_library(OPENCV_${part}_LIBRARY opencv_${part} REQUIRED)
  target_link_libraries(hmax_opencv_module PRIVATE ${OPENCV_${part}_LIBRARY})
endforeach()

hmax_module(opencv ${CMAKE_DL_LIBS})
target_compile_definitions(hmax_opencv PRIVATE
  HMAX_VERSION="${PROJECT_VERSION}" HMAX_OPENCV_MODULE="$<TARGET_FILE_NAME:hmax_opencv_module>")
add_dependencies(hmax_opencv hmax_opencv_module)
