include(OpenCVParts)

hmax_module(image hmax_core)
target_link_libraries(hmax_image PRIVATE hmax_opencv)
