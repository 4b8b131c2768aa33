hmax_module(plan hmax_model)
