#pragma once

#include <memory>

namespace hmax::cpu {

/// The forward DFTs of several lines at once, one in each lane of a vector. It serves one thread.
class LaneFft {
 public:
  virtual ~LaneFft() = default;
  /// An element is a vector of real parts, and then one of imaginary parts. Both arrays are
  /// aligned.
  virtual void run(const float* in, float* out, int length) = 0;
};

/// For 1, 4, 8 or 16 lanes. On x86, the last two need AVX2 and AVX-512.
template <int Lanes>
std::unique_ptr<LaneFft> make_fft();
template <>
std::unique_ptr<LaneFft> make_fft<1>();
template <>
std::unique_ptr<LaneFft> make_fft<4>();
template <>
std::unique_ptr<LaneFft> make_fft<8>();
template <>
std::unique_ptr<LaneFft> make_fft<16>();

}  // namespace hmax::cpu
