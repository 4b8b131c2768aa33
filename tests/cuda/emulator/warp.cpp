// The operations in which a warp's lanes exchange registers.
#include <array>
#include <cmath>

#include "cuda/emulator/control.h"
#include "cuda/emulator/device.h"

namespace hmax::emulator {
namespace {

constexpr int kMostTiles = 8;

float half_value(unsigned bits) {
  const float size = std::bit_cast<float>((bits & 0x7FFF) << 13) * 0x1p112F;
  return (bits & 0x7C00) == 0x7C00
             ? NAN
             : std::bit_cast<float>(std::bit_cast<unsigned>(size) | (bits & 0x8000) << 16);
}

using Left = std::array<std::array<float, 16>, 16>;
using Right = std::array<std::array<float, 8>, 16>;

void multiply(const Left& a, const Right& b, Right& c) {
  for (int row = 0; row < 16; ++row) {
    std::array<float, 8> sums = c[row];
#pragma GCC unroll 16
    for (int k = 0; k < 16; ++k) {
      for (int column = 0; column < 8; ++column) sums[column] += a[row][k] * b[k][column];
    }
    c[row] = sums;
  }
}

/// Sums exactly, and then errs. At worst that is 1.5 units in the last place for each of the 16
/// products.
void multiply_badly(const Left& a, const Right& b, Right& c) {
  const double error = settings().rounding == TensorRounding::worst ? 24 * 0x1p-23 : 0x1p-9;
  for (int row = 0; row < 16; ++row) {
    for (int column = 0; column < 8; ++column) {
      double sum = c[row][column];
      double size = std::abs(sum);
      if (std::isinf(sum)) continue;
      for (int k = 0; k < 16; ++k) {
        sum += double{a[row][k]} * b[k][column];
        size += std::abs(double{a[row][k]} * b[k][column]);
      }
      c[row][column] = static_cast<float>(sum + (column % 2 == 0 ? error : -error) * size);
    }
  }
}

}  // namespace

void shuffle(void* const (&operands)[kLanes]) {
  for (void* lane : operands) {
    Shuffle& own = *static_cast<Shuffle*>(lane);
    if (own.source < 0 || own.source >= kLanes) fail("only whole-warp shuffles are emulated");
    own.result = static_cast<Shuffle*>(operands[own.source])->value;
  }
}

void vote(void* const (&operands)[kLanes]) {
  unsigned votes = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    const Shuffle& own = *static_cast<Shuffle*>(operands[lane]);
    if (own.source < 0) fail("only whole-warp votes are emulated");
    votes |= own.value << lane;
  }
  for (void* lane : operands) static_cast<Shuffle*>(lane)->result = votes;
}

void multiply_fragments(void* const (&operands)[kLanes]) {
  const auto of = [&](int lane) -> const Product& {
    return *static_cast<Product*>(operands[lane]);
  };
  const int rows = of(0).rows;
  const int columns = of(0).columns;
  if (rows > kMostTiles || columns > kMostTiles) fail("too many tiles in one product");
  Left a[kMostTiles];
  Right b[kMostTiles];
  for (int lane = 0; lane < kLanes; ++lane) {
    const int g = lane / 4;
    for (int e = 0; e < 2; ++e) {
      const int k = lane % 4 * 2 + e;
      for (int i = 0; i < rows; ++i) {
        const uint4 registers = of(lane).a[i];
        a[i][g][k] = half_value(registers.x >> 16 * e);
        a[i][g + 8][k] = half_value(registers.y >> 16 * e);
        a[i][g][k + 8] = half_value(registers.z >> 16 * e);
        a[i][g + 8][k + 8] = half_value(registers.w >> 16 * e);
      }
      for (int j = 0; j < columns; ++j) {
        b[j][k][g] = half_value(of(lane).b[j].x >> 16 * e);
        b[j][k + 8][g] = half_value(of(lane).b[j].y >> 16 * e);
      }
    }
  }

  const auto product = settings().rounding == TensorRounding::nearest ? multiply : multiply_badly;
  for (int tile = 0; tile < rows * columns; ++tile) {
    Right c;
    const auto for_each_sum = [&](auto visit) {
      for (int lane = 0; lane < kLanes; ++lane) {
        float* sums = of(lane).sums + tile * 4;
#pragma GCC unroll 4
        for (int r = 0; r < 4; ++r) visit(c[lane / 4 + r / 2 * 8][lane % 4 * 2 + r % 2], sums[r]);
      }
    };
    for_each_sum([](float& element, float held) { element = held; });
    product(a[tile / columns], b[tile % columns], c);
    for_each_sum([](float element, float& held) { held = element; });
  }
  tally().tensor_instructions += rows * columns;
}

}  // namespace hmax::emulator
