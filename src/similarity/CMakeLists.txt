hmax_module(similarity hmax_cpu hmax_draw hmax_features)
target_link_libraries(hmax_similarity PRIVATE Eigen3::Eigen TBB::tbb)
