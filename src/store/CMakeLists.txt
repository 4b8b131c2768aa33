hmax_module(store hmax_arrays hmax_opencv)
