hmax_module(formats hmax_arrays hmax_model)
include(${CMAKE_CURRENT_SOURCE_DIR}/builtin.cmake)
