pkg_check_modules(libav REQUIRED IMPORTED_TARGET libavformat libavcodec libswscale libavutil)

hmax_module(video hmax_system)
hmax_loaded_module(video PkgConfig::libav)
