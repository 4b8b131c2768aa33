hmax_module(core)
