hmax_module(learn hmax_engine)
