// Where choosing instructions takes the operating system's help. It is all in this header, as the
// back ends can be built without the rest of the folder.
#pragma once

#include <cstdlib>  // For __GLIBC__.

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

/// Compiles a function twice, where the loader can choose between them.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define HMAX_ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define HMAX_ALSO_FOR_AVX2
#endif

namespace hmax {

inline bool has_arm_dot_product() {
#if defined(__aarch64__) && defined(__linux__)
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#elif defined(__ARM_FEATURE_DOTPROD)  // As on every Mac.
  return true;
#else
  return false;
#endif
}

}  // namespace hmax
