hmax_module(model hmax_core)
target_link_libraries(hmax_model PRIVATE Eigen3::Eigen)
# Looking for infinities would take half the time of each complex product.
set_source_files_properties(fourier_transform.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range> SKIP_PRECOMPILE_HEADERS ON)
