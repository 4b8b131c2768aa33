hmax_module(recognition hmax_extraction)
target_link_libraries(hmax_recognition PRIVATE Eigen3::Eigen TBB::tbb)
