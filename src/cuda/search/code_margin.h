// The cascade's codes: 64 halves whose product bounds the score of a window from above.
//
// As in margin.h, w and p are K halves, P = |p| and u = 2^-11. The rows of B are the first 62
// vectors of the group's SeparableBasis, rounded to halves. The eigenvalues of B B' are measured,
// and lie within f of 1. With r(x) the distance of x from the span of B,
//
//     w.p <= Bw.Bp + 1.01 f |w| P + r(w) r(p),    r(x)^2 <= |x|^2 - |Bx|^2 / (1 + f).          (1)
//
// Encoding. Tensor cores compute c, near Bw. Under the assumption of margin.h, an instruction loses
// at most 24 * 2^-23 of the magnitudes of its products and of the sum so far. As vectors over the
// rows of B, each of the K / 16 sums so far is at most 1.01 |w| long, and the magnitudes of all the
// products come to at most 8 |w|. So |c - Bw| <= e |w|, where e = 24 * 2^-23 (1.01 K / 16 + 8).
// Rounding c to halves c' adds at most u |c| + 8 * 2^-14. The prototype's Bp is computed in double,
// and the error e_q of its halves q is measured. Then
//
//     Bw.Bp + 1.01 f |w| P <= c'.q + (|w| + 1) h,    h = 1.02 ((e + u) |q| + e_q + f P).       (2)
//
// The residual. The float32 sum E for |w|^2 is off by under e / 9, and that for |c|^2 by 2^-19. So
//
//     r(w)^2 <= E (1 + s) - |c|^2,    s = 1.02 (2.2 e + f) + 2^-18.                            (3)
//
// A window's code is (c', r(w), |w| + 1) and a prototype's is (q, r(p), h), with the last two of
// each rounded up. By (1) and (2) their product is at least w.p. It is summed onto the same bias as
// a score, from at most half as many products of about the same magnitudes. So the computed bound
// is never lower than margin.h allows a computed score to be, and the same cutoff serves.
#pragma once

#include "cuda/search/margin.h"

namespace hmax::cuda {

inline constexpr int kCodeValues = 64;
inline constexpr int kComponents = kCodeValues - 2;
/// Shorter windows cost no more than their codes. The factors above hold up to the other limit.
inline constexpr int kLeastCodedValues = 2 * kCodeValues;
inline constexpr int kMostCodedValues = 1 << 13;
inline constexpr double kMostBasisFlaw = 0x1p-8;

struct CodeMargin {
  /// `values` is K, and `flaw` is f.
  CodeMargin(int values, double flaw)
      : encoding_(24 * 0x1p-23 * (1.01 * values / 16 + 8)), flaw_(flaw) {}

  /// s
  float residual_slack() const {
    return static_cast<float>(1.02 * (2.2 * encoding_ + flaw_) + 0x1p-18);
  }

  /// r(p), from P^2 and |Bp|^2.
  double residual(double energy, double coded_energy) const {
    return std::sqrt(std::fmax(energy * (1 + 0x1p-36) - coded_energy / (1 + flaw_), 0));
  }

  /// h, from P, |q| and e_q.
  double error(double norm, double code_norm, double code_rounding) const {
    return 1.02 * ((encoding_ + 0x1p-11) * code_norm + code_rounding + flaw_ * norm);
  }

 private:
  double encoding_;
  double flaw_;
};

/// A number whose nearest half is normal, and no less than `value`.
HMAX_HD inline float lifted(float value) {
  return value * (1 + 0x1p-10F) + kSmallestHalf;
}

}  // namespace hmax::cuda
