hmax_module(detection hmax_recognition)
target_link_libraries(hmax_detection PRIVATE Eigen3::Eigen TBB::tbb)
