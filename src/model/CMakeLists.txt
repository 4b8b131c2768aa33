hmax_module(model hmax_core)
target_link_libraries(hmax_model PRIVATE Eigen3::Eigen)
