hmax_module(analysis hmax_system)
target_link_libraries(hmax_analysis PRIVATE Eigen3::Eigen TBB::tbb)
