add_library(hmax_cuda STATIC absent/absent.cpp)
target_link_libraries(hmax_cuda PUBLIC hmax_options hmax_plan)
