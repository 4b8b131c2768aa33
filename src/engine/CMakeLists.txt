hmax_module(engine hmax_sources hmax_reference hmax_cpu hmax_cuda)
