#include "cuda/search/pack_halves.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "cuda/search/code_margin.h"
#include "cuda/search/dot_margin.h"
#include "cuda/search/half_slice.h"
#include "model/linear_algebra.h"
#include "model/separable_basis.h"

namespace hmax::cuda {
namespace {

double energy_of(std::span<const double> values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

/// Whole steps of values as halves.
struct Rounded {
  explicit Rounded(std::span<const double> exact) {
    for (; !exact.empty(); exact = exact.subspan(kSlice)) {
      float slice[kSlice];
      std::copy_n(exact.begin(), kSlice, slice);
      const HalfSlice halves = to_halves(slice);
      slices.push_back(halves.bits);
      for (int i = 0; i < kSlice; ++i) {
        values.push_back(halves.values[i]);
        error += (halves.values[i] - exact[i]) * (halves.values[i] - exact[i]);
      }
    }
    norm = std::sqrt(energy_of(values));
    error = std::sqrt(error);
  }

  std::vector<uint2> slices;
  std::vector<double> values;  ///< What the slices stand for.
  double norm = 0;
  double error = 0;  ///< The length of the difference from the exact values.
};

/// Halves::fragments.
class Fragments {
 public:
  Fragments(int members, int values)
      : steps_(values / kStepValues),
        words_((std::int64_t{divide_up(members, kPanel)} * steps_ + kBrickSide) * kStepFragments) {}

  void set(int member, const Rounded& rounded) {
    const int row = member % kPanel;
    uint4* word = &words_[std::int64_t{member / kPanel} * steps_ * kStepFragments +
                          row % 8 / 2 * kWarp + row / 8 * kStepSlices];
    for (int i = 0; i < steps_ * kStepSlices; ++i) {
      uint4& own = word[i / kStepSlices * kStepFragments + i % kStepSlices];
      (row % 2 == 0 ? own.x : own.y) = rounded.slices[i].x;
      (row % 2 == 0 ? own.z : own.w) = rounded.slices[i].y;
    }
  }

  const std::vector<uint4>& words() const { return words_; }

 private:
  int steps_;
  std::vector<uint4> words_;
};

/// From [depth, y, x] to the order of the bricks, padded with zeros.
template <class Value>
std::vector<double> in_bricks(Extent3 shape, std::span<const Value> values) {
  const Extent3 bricks = bricks_of(shape);
  std::vector<double> ordered(bricks.size() * kBrickValues);
  const Value* value = values.data();
  for (int d = 0; d < shape.depth; ++d) {
    for (int y = 0; y < shape.height; ++y) {
      for (int x = 0; x < shape.width; ++x) {
        const std::int64_t brick = bricks.index({d / kSlice, y / kBrickSide, x / kBrickSide});
        ordered[brick * kBrickValues + y % kBrickSide * kStepValues + x % kBrickSide * kSlice +
                d % kSlice] = *value++;
      }
    }
  }
  return ordered;
}

/// The power of two that brings `largest` to between 32 and 64. Windows can then be a thousand
/// times as large before they overflow, and a millionth as large.
float scale_for(double largest) {
  int exponent = 0;
  std::frexp(largest, &exponent);
  return std::ldexp(1.0F, std::clamp(6 - exponent, -126, 126));
}

/// Makes the codes of code_margin.h.
class Encoder {
 public:
  static bool suits(Extent3 shape) {
    return shape.size() >= kLeastCodedValues && SeparableBasis::suits(shape) &&
           brick_count(shape) * kBrickValues <= kMostCodedValues;
  }

  Encoder(const FilterGroup& group, std::span<const float> centre)
      : values_(brick_count(group.shape) * kBrickValues),
        operands_(values_ / kStepValues * kStepFragments),
        codes_(group.size(), kCodeValues) {
    const SeparableBasis basis(group, centre);
    for (int c = 0; c < kComponents; ++c) {
      const Rounded vector(in_bricks<float>(group.shape, basis.vector(c)));
      basis_.insert(basis_.end(), vector.values.begin(), vector.values.end());
      set_operands(c, vector);
    }
    const std::vector<double> eigenvalues =
        principal_axes(row_products(basis_, basis_, values_), kComponents).variances;
    flaw_ = std::max(eigenvalues.front() - 1, 1 - eigenvalues.back()) + 0x1p-30;
  }

  bool is_sound() const { return flaw_ <= kMostBasisFlaw; }

  /// `prototypes` are the values of the halves, of the members from `first` on.
  void encode(int first, const std::vector<double>& prototypes) {
    const CodeMargin margin(values_, flaw_);
    const std::vector<double> products = row_products(prototypes, basis_, values_);
    for (int i = 0; i < std::ssize(prototypes) / values_; ++i) {
      const double energy = energy_of(std::span(prototypes).subspan(i * values_, values_));
      std::vector<double> code(kCodeValues);
      std::copy_n(&products[i * kComponents], kComponents, code.begin());
      const Rounded components(code);
      const double residual = margin.residual(energy, energy_of(code));
      const double error = margin.error(std::sqrt(energy), components.norm, components.error);
      code[kComponents] = lifted(static_cast<float>(residual));
      code[kComponents + 1] = lifted(static_cast<float>(error));
      codes_.set(first + i, Rounded(code));
    }
  }

  void finish(Halves& halves, Uploads& uploads) const {
    halves.basis = uploads.add(operands_);
    halves.codes = uploads.add(codes_.words());
    halves.residual_slack = CodeMargin(values_, flaw_).residual_slack();
  }

 private:
  /// Puts a vector where its products come out as value `component` of a code.
  void set_operands(int component, const Rounded& vector) {
    const int column = component % kStepValues / kSlice * 2 + component % 2;
    const bool second = component % kSlice >= 2;
    for (int i = 0; i < std::ssize(vector.slices); ++i) {
      uint4& word = operands_[i / kStepSlices * kStepFragments + component / kStepValues * kWarp +
                              column * kStepSlices + i % kStepSlices];
      (second ? word.z : word.x) = vector.slices[i].x;
      (second ? word.w : word.y) = vector.slices[i].y;
    }
  }

  int values_;
  std::vector<double> basis_;
  std::vector<uint4> operands_;
  Fragments codes_;
  double flaw_ = 0;
};

/// Appends a member to Halves::rows.
void append_row(const Rounded& member, std::vector<uint4>& rows) {
  for (std::size_t first = 0; first < member.slices.size(); first += 2 * kStepSlices) {
    for (std::size_t i = first; i < first + kStepSlices; ++i) {
      const uint2 next = member.slices[i + kStepSlices];
      rows.push_back({member.slices[i].x, member.slices[i].y, next.x, next.y});
    }
  }
}

}  // namespace

// Distances do not change when both sides move, and halves are finest around 0.
DistancePacker::DistancePacker(const FilterBank& bank)
    : centre_(channel_means(bank.groups())), scale_(1) {
  centre_.resize(lanes_of(bank.shape(0).depth));
  double largest = 0;
  for (int i = 0; i < bank.size(); ++i) {
    for (const double value : scaled(bank.shape(i), bank.values(i)))
      largest = std::max(largest, std::abs(value));
  }
  scale_ = scale_for(largest);
}

std::vector<double> DistancePacker::scaled(Extent3 shape, std::span<const float> filter) const {
  std::vector<double> values(filter.begin(), filter.end());
  const std::int64_t cells = shape.plane().size();
  for (int d = 0; d < shape.depth; ++d) {
    for (double& value : std::span(values).subspan(d * cells, cells))
      value = (value - centre_[d]) * scale_;
  }
  return values;
}

Halves DistancePacker::pack(const FilterGroup& group, bool with_codes, Uploads& uploads) const {
  if (bricks_of(group.shape).size() * kBrickValues > kMostScreenedValues) return {};
  const int values = brick_count(group.shape) * kBrickValues;
  const double underflow = std::sqrt(values) * 0x1p-74 * scale_;
  std::optional<Encoder> encoder;
  if (with_codes && Encoder::suits(group.shape) && !encoder.emplace(group, centre_).is_sound())
    encoder.reset();

  Fragments fragments(group.size(), values);
  std::vector<uint4> rows;
  std::vector<Margin> margins(round_up(group.size(), kPanel));
  for (int first = 0; first < group.size(); first += kPanel) {
    std::vector<double> panel;
    for (int m = first; m < std::min(first + kPanel, group.size()); ++m) {
      const Rounded member(in_bricks<double>(group.shape, scaled(group.shape, group.filter(m))));
      fragments.set(m, member);
      append_row(member, rows);
      margins[m] = Margin::of(values, member.norm, member.error + underflow);
      panel.insert(panel.end(), member.values.begin(), member.values.end());
    }
    if (encoder) encoder->encode(first, panel);
  }
  Halves halves{uploads.add(fragments.words()), uploads.add(rows), uploads.add(margins)};
  if (encoder) encoder->finish(halves, uploads);
  return halves;
}

Halves pack_dots(std::span<const float> rows, int pitch, Uploads& uploads) {
  if (pitch > kMostScreenedValues) return {};
  const auto count = static_cast<int>(rows.size() / pitch);
  Fragments fragments(count, pitch);
  std::vector<float> errors(round_up(count, kPanel));
  for (int m = 0; m < count; ++m, rows = rows.subspan(pitch)) {
    // Scores compete only with those of the same filter, so each has a scale of its own.
    std::vector<double> values(rows.begin(), rows.begin() + pitch);
    const auto [least, greatest] = std::ranges::minmax(values);
    const double scale = scale_for(std::max(-least, greatest));
    for (double& value : values) value *= scale;
    const Rounded member(values);
    fragments.set(m, member);
    errors[m] = dot_error(pitch, member.norm, member.error);
  }
  return {.fragments = uploads.add(fragments.words()), .dot_errors = uploads.add(errors)};
}

}  // namespace hmax::cuda
