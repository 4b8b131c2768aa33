hmax_module(reference hmax_plan)
