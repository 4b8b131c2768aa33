// Eigen's FFT, on numbers that are whole vectors. It is compiled once for each HMAX_LANES.
#include <hwy/base.h>

// All that the FFT includes comes first, so that only its own templates get the wider instructions.
// Those are made for a type of this file alone, so no other code can come to call them.
#include <Eigen/Core>
#include <complex>
#include <map>
#include <vector>

#include "cpu/fft.h"

#if HWY_ARCH_X86 && HMAX_LANES == 16
HWY_PUSH_ATTRIBUTES("avx512f,fma")
#elif HWY_ARCH_X86 && HMAX_LANES == 8
HWY_PUSH_ATTRIBUTES("avx2,fma")
#endif

namespace {

using Floats [[gnu::vector_size(sizeof(float) * HMAX_LANES)]] = float;

struct alignas(sizeof(Floats)) Real {
  Floats lanes;

  Real() = default;
  Real(const Floats& values) : lanes(values) {}
  Real(double value) : lanes(static_cast<float>(value) - Floats{}) {}
};

HWY_INLINE Real operator-(const Real& a) {
  return -a.lanes;
}
HWY_INLINE Real operator+(const Real& a, const Real& b) {
  return a.lanes + b.lanes;
}
HWY_INLINE Real operator-(const Real& a, const Real& b) {
  return a.lanes - b.lanes;
}
HWY_INLINE Real operator*(const Real& a, const Real& b) {
  return a.lanes * b.lanes;
}

}  // namespace

/// The standard's own is only for built-in numbers.
template <>
class std::complex<Real> {
 public:
  complex() = default;
  complex(const Real& real, const Real& imaginary) : real_(real), imaginary_(imaginary) {}

  const Real& real() const { return real_; }
  const Real& imag() const { return imaginary_; }

  complex& operator+=(const complex& other) {
    return *this = {real_ + other.real_, imaginary_ + other.imaginary_};
  }
  complex& operator*=(const Real& scale) { return *this = {real_ * scale, imaginary_ * scale}; }

 private:
  Real real_;
  Real imaginary_;
};

namespace {

using Complex = std::complex<Real>;

HWY_INLINE Complex operator+(const Complex& a, const Complex& b) {
  return {a.real() + b.real(), a.imag() + b.imag()};
}
HWY_INLINE Complex operator-(const Complex& a, const Complex& b) {
  return {a.real() - b.real(), a.imag() - b.imag()};
}
HWY_INLINE Complex operator*(const Complex& a, const Complex& b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

}  // namespace

#include <unsupported/Eigen/FFT>

#if HWY_ARCH_X86 && HMAX_LANES >= 8
HWY_POP_ATTRIBUTES
#endif

namespace hmax::cpu {
namespace {

class EigenFft final : public LaneFft {
 public:
  void run(const float* in, float* out, int length) override {
    if (length == 1) {  // Eigen would follow a null pointer.
      std::copy_n(in, 2 * HMAX_LANES, out);
    } else {
      fft_.fwd(reinterpret_cast<Complex*>(out), reinterpret_cast<const Complex*>(in), length);
    }
  }

 private:
  Eigen::FFT<Real> fft_;
};

}  // namespace

template <>
std::unique_ptr<LaneFft> make_fft<HMAX_LANES>() {
  return std::make_unique<EigenFft>();
}

}  // namespace hmax::cpu
