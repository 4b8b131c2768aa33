hmax_module(model_files hmax_store hmax_model)
include(${CMAKE_CURRENT_SOURCE_DIR}/builtin.cmake)
