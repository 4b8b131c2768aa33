hmax_module(detect hmax_engine)
target_link_libraries(hmax_detect PRIVATE Eigen3::Eigen)
