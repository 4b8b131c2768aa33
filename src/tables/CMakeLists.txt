hmax_module(tables hmax_image)
