pkg_check_modules(highway IMPORTED_TARGET GLOBAL libhwy>=1.0.3)
if(NOT highway_FOUND)
  message(FATAL_ERROR "hmax needs Highway 1.0.3 or later. If this system's is older, build from "
                      "environment.yml: see docs/install.md.")
endif()
hmax_module(cpu hmax_plan PkgConfig::highway TBB::tbb)
# The tile loops must be unrolled in full for their accumulators to stay in registers.
target_compile_options(hmax_cpu PRIVATE $<$<CONFIG:Release>:-O3> -fno-math-errno)
# Zig's Clang takes -O3 for -O2, and Clang gives up on unrolling the largest tiles.
target_compile_options(hmax_cpu PRIVATE
  "$<$<CXX_COMPILER_ID:Clang,AppleClang>:SHELL:-Xclang -O3 -mllvm -unroll-threshold=1200>")
# GCC would turn the unrolled integer sums into trees, whose terms do not fit the registers.
target_compile_options(hmax_cpu PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-reassoc -fno-tree-ter>)

foreach(lanes 1 4 8 16)
  add_library(hmax_fft${lanes} OBJECT fft/lanes.cpp)
  target_compile_definitions(hmax_fft${lanes} PRIVATE HMAX_LANES=${lanes})
  target_compile_options(hmax_fft${lanes} PRIVATE $<$<CONFIG:Release>:-O3> -ffp-contract=fast)
  target_link_libraries(hmax_fft${lanes} PRIVATE hmax_options PkgConfig::highway Eigen3::Eigen)
  target_sources(hmax_cpu PRIVATE $<TARGET_OBJECTS:hmax_fft${lanes}>)
endforeach()
