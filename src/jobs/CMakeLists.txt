hmax_module(jobs hmax_balance hmax_detection hmax_info)
