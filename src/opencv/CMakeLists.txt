# OpenCV's parts are found one by one, because Debian ships its CMake files only with the package
# that pulls in all of them.
find_path(OPENCV_INCLUDE_DIR opencv2/imgcodecs.hpp PATH_SUFFIXES opencv4 opencv5 REQUIRED)

hmax_module(opencv hmax_system)
hmax_loaded_module(opencv)
target_include_directories(hmax_opencv_module SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})
foreach(part imgcodecs imgproc core)
  find_library(OPENCV_${part}_LIBRARY opencv_${part} REQUIRED)
  target_link_libraries(hmax_opencv_module PRIVATE ${OPENCV_${part}_LIBRARY})
endforeach()
