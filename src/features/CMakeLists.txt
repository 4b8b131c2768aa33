hmax_module(features hmax_sources hmax_model_files)
target_link_libraries(hmax_features PRIVATE Eigen3::Eigen)
