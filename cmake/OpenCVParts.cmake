# hmax_opencv: the three OpenCV modules that the project uses. They are found one by one, because
# Debian ships OpenCV's CMake files only with the package that pulls in all of its modules.
include_guard(GLOBAL)

find_path(OPENCV_INCLUDE_DIR opencv2/imgcodecs.hpp PATH_SUFFIXES opencv4 opencv5 REQUIRED)
add_library(hmax_opencv INTERFACE)
target_include_directories(hmax_opencv SYSTEM INTERFACE ${OPENCV_INCLUDE_DIR})
foreach(part imgcodecs imgproc core)
  find_library(OPENCV_${part}_LIBRARY opencv_${part} REQUIRED)
  target_link_libraries(hmax_opencv INTERFACE ${OPENCV_${part}_LIBRARY})
endforeach()
