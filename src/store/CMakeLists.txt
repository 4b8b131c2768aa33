hmax_module(store hmax_arrays)
