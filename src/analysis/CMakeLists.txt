find_package(Eigen3 REQUIRED NO_MODULE)

hmax_module(analysis hmax_io hmax_plan hmax_image)
target_link_libraries(hmax_analysis PRIVATE Eigen3::Eigen TBB::tbb)
