find_package(GIF 5.1 REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG 1.6 REQUIRED)
find_package(TIFF REQUIRED)

hmax_module(image hmax_system hmax_opencv)
target_link_libraries(hmax_image PRIVATE Eigen3::Eigen GIF::GIF JPEG::JPEG PNG::PNG TIFF::TIFF)
# Its loops are vectorised only with these.
set_source_files_properties(raster.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
