# OpenCV's parts are found one by one, because Debian ships its CMake files only with the package
# that pulls in all of them.
find_path(OPENCV_INCLUDE_DIR opencv2/imgcodecs.hpp PATH_SUFFIXES opencv4 opencv5 REQUIRED)
pkg_check_modules(ffmpeg REQUIRED IMPORTED_TARGET libavformat libavcodec libavutil)

# opencv_module(NAME FOLDER PART...) makes libhmax_NAME.so of a folder and these parts of OpenCV.
function(opencv_module name folder)
  set(target hmax_${name}_module)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${target} MODULE ${sources})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME hmax_${name}
    LIBRARY_OUTPUT_DIRECTORY ${HMAX_MODULE_FOLDER} CXX_VISIBILITY_PRESET hidden)
  target_compile_definitions(${target} PRIVATE HMAX_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${target} PRIVATE hmax_options)
  # What a module needs and lacks is then an error when it is linked or loaded, and never later.
  target_link_options(${target} PRIVATE LINKER:-z,defs LINKER:-z,now)
  target_include_directories(${target} SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})
  foreach(part IN LISTS ARGN)
    find_library(OPENCV_${part}_LIBRARY opencv_${part} REQUIRED)
    target_link_libraries(${target} PRIVATE ${OPENCV_${part}_LIBRARY})
  endforeach()
endfunction()

opencv_module(opencv module imgcodecs imgproc core)
opencv_module(video video videoio imgproc core)
target_link_libraries(hmax_video_module PRIVATE PkgConfig::ffmpeg)

hmax_module(opencv ${CMAKE_DL_LIBS})
target_compile_definitions(hmax_opencv PRIVATE HMAX_VERSION="${PROJECT_VERSION}")
add_dependencies(hmax_opencv hmax_opencv_module hmax_video_module)
