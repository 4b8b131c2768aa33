pkg_check_modules(highway REQUIRED IMPORTED_TARGET GLOBAL libhwy>=1.0.3)
hmax_module(cpu hmax_plan PkgConfig::highway TBB::tbb)
# The tile loops must be unrolled in full for their accumulators to stay in registers.
target_compile_options(hmax_cpu PRIVATE $<$<CONFIG:Release>:-O3> -fno-math-errno)
