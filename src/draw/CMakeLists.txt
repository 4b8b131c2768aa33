hmax_module(draw hmax_system hmax_opencv hmax_plan)
