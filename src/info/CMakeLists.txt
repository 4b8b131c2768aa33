hmax_module(info hmax_recognition)
