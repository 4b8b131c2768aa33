hmax_module(sources hmax_image)
