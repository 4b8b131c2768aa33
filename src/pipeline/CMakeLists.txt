hmax_module(pipeline hmax_io hmax_image hmax_reference hmax_cpu hmax_cuda)
