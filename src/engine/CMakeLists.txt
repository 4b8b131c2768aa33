hmax_module(engine hmax_system hmax_reference hmax_cpu hmax_cuda)
