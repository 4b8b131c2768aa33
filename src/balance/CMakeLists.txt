hmax_module(balance hmax_similarity hmax_extraction)
target_link_libraries(hmax_balance PRIVATE TBB::tbb)
