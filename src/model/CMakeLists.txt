hmax_module(model hmax_core)
