// Lays out a filter group's codes, and encodes its prototypes.
#include "cpu/search/screen.h"

#include <algorithm>
#include <cmath>

#include "cpu/kernels.h"
#include "model/separable_basis.h"

namespace hmax::cpu {
namespace {

constexpr int kMostPairs = 128;

std::span<const float> row_of(const std::vector<float>& matrix, int row, int length) {
  return std::span(matrix).subspan(row * length, length);
}

/// All coefficients of a panel as [across][down][mix][prototype], and then the energies. The
/// operations are those that windows go through, so one error bound covers both.
void expand(const Screen& screen, const float* panel, const Kernels& kernels, Scratch& scratch,
            float* out) {
  const Scratch::Scope scope(scratch);
  const auto [depth, height, width] = screen.shape;
  const std::int64_t plane = std::int64_t{height} * width * kPanel;
  float* a = scratch.take<float>(depth * plane);
  float* b = scratch.take<float>(depth * plane);
  std::array<double, kPanel> energy{};
  for (int cell = 0; cell < height * width; ++cell) {
    for (int d = 0; d < depth; ++d) {
      for (int l = 0; l < kPanel; ++l) {
        const float value = panel[(cell * lanes_of(depth) + d) * kPanel + l] - screen.centre[d];
        a[d * plane + cell * kPanel + l] = value;
        energy[l] += double{value} * value;
      }
    }
  }
  for (int mix = 0; mix < depth; ++mix) {
    kernels.combine(a, plane, row_of(screen.mixes, mix, depth), plane, b + mix * plane);
  }
  const int row = width * kPanel;
  for (int line = 0; line < height * depth; ++line) {
    kernels.combine(b + line % depth * plane, row, row_of(screen.down, line / depth, height), row,
                    a + line * row);
  }
  for (int x = 0; x < width; ++x) {
    for (int line = 0; line < height * depth; ++line, out += kPanel) {
      kernels.combine(a + line * row, kPanel, row_of(screen.across, x, width), kPanel, out);
    }
  }
  std::ranges::copy(energy, out);
}

/// Each rung doubles the code, up to about a quarter of the window.
void lay_out_rungs(Screen& screen) {
  const std::int64_t most = std::clamp<std::int64_t>(screen.shape.size() / 8, 16, kMostPairs);
  for (int pairs = kFirstRungPairs; screen.pairs + pairs <= most; pairs = screen.pairs) {
    screen.rungs.push_back({screen.pairs, pairs});
    screen.pairs += pairs;
    screen.components += 2 * (pairs - 1);
  }
  screen.seed_rungs = std::max(1, static_cast<int>(screen.rungs.size()) - 2);
}

void lay_out_lines(Screen& screen, std::span<const Offset3> chosen) {
  const auto [depth, height, width] = screen.shape;
  for (int component = 0; component < screen.components; ++component) {
    const int mix = chosen[component].d;
    const int down = chosen[component].y;
    auto line = std::ranges::find_if(
        screen.lines, [&](const Screen::Line& l) { return l.mix == mix && l.down == down; });
    if (line == screen.lines.end()) line = screen.lines.insert(line, {mix, down});
    line->across.push_back(chosen[component].x);
    line->components.push_back(component);
    screen.mixes_used = std::max(screen.mixes_used, mix + 1);
  }
  screen.lines.push_back({screen.mixes_used, height, {width}, {screen.components}});
  screen.down.insert(screen.down.end(), height, 1.0F);
  screen.across.insert(screen.across.end(), width, 1.0F);
}

/// By how much the distance between two integer codes can exceed that between the exact ones.
///
/// With u = 2^-24, and every vector at most R = kCodeRadius long:
/// - A product with a rounded n x n orthonormal matrix is off by at most (n + 1) sqrt(n) u R, so
///   the coefficients are off by e R, where e sums that over the three axes. Centring, shrinking
///   and scaling add 4 u, and half the relative error of the energy, a sum in `terms` steps.
/// - r^2 is the energy less m squared coefficients, and so off by (2 e + (terms + m + 4) u) R^2.
///   As r is at least kResidualFloor, r is off by that over 1.9 kResidualFloor.
/// - Rounding m + 1 numbers to integers moves a code by at most sqrt(m + 1) / 2.
/// Both codes have all three errors.
double margin_for(Extent3 shape, int m) {
  constexpr double u = 0x1p-24;
  const double terms = shape.depth + shape.height + shape.width + 2;
  double e = (4 + terms / 2) * u;
  for (const int n : {shape.depth, shape.height, shape.width}) e += (n + 1) * std::sqrt(n) * u;
  const double residual =
      (2 * e + (terms + m + 4) * u) * kCodeRadius * kCodeRadius / (1.9 * kResidualFloor);
  return 2 * (e * kCodeRadius + residual + std::sqrt(m + 1) / 2);
}

void store_codes(Screen& screen, int panel, const Pair* codes) {
  constexpr std::int64_t kFirstRungSize = kFirstRungPairs * kPanel;
  std::copy_n(codes, kFirstRungSize, screen.first_rung.data() + panel * kFirstRungSize);
  for (Screen::Rung& rung : screen.rungs) {
    Pair* out = rung.codes.data() + std::int64_t{panel} * kPanel * rung.pairs;
    for (int l = 0; l < kPanel; ++l) {
      for (int i = 0; i < rung.pairs; ++i) *out++ = codes[(rung.first_pair + i) * kPanel + l];
      out[-1] = (out[-1] & 0xFFFF) - (out[-1] & ~0xFFFF);  // Negates the earlier residual.
    }
  }
}

}  // namespace

bool Screen::suits(const FilterGroup& group) {
  const Extent3 shape = group.shape;
  float largest = 0;
  for (const float value : group.values) largest = std::max(largest, std::abs(value));
  // Below these sizes encoding the windows costs more than it saves. Above them the margin grows
  // too wide, or squares leave the range of float32.
  return group.size() >= 2 * kPanel && shape.size() >= 32 && SeparableBasis::suits(shape) &&
         largest > 1e-10F && largest < 1e10F;
}

Screen::Screen(const FilterGroup& group, const Panels& panels, const Kernels& kernels)
    : shape(group.shape), size(group.size()), centre(channel_means({&group, 1})) {
  const SeparableBasis basis(group, centre);
  mixes = basis.mixes;
  down = basis.down;
  across = basis.across;

  Scratch scratch;
  const int length = static_cast<int>(shape.size());
  const std::int64_t stride = (length + 1) * std::int64_t{kPanel};
  HostBuffer<float> all(panels.count() * stride + kSlack);
  float most_energy = 0;
  for (int panel = 0; panel < panels.count(); ++panel) {
    float* out = all.data() + panel * stride;
    expand(*this, panels[panel], kernels, scratch, out);
    out += length * kPanel;
    most_energy = std::max(most_energy, *std::max_element(out, out + kPanel));
  }
  lay_out_rungs(*this);
  lay_out_lines(*this, basis.order);
  std::vector<int> order;
  for (const auto [mix, y, x] : std::span(basis.order).first(components))
    order.push_back((x * shape.height + y) * shape.depth + mix);
  order.push_back(length);
  radius = std::max(1.25F * std::sqrt(most_energy), 1e-12F);
  margin = margin_for(shape, components);

  float* chosen = scratch.take<float>(std::ssize(order) * kPanel);
  Pair* codes = scratch.take<Pair>(pairs * kPanel);
  norms.resize(panels.count() * kPanel);
  first_rung.grow_to(std::ssize(norms) * kFirstRungPairs);
  for (Rung& rung : rungs) rung.codes.grow_to(std::ssize(norms) * rung.pairs);
  for (int panel = 0; panel < panels.count(); ++panel) {
    for (int i = 0; i < std::ssize(order); ++i) {
      std::copy_n(all.data() + panel * stride + order[i] * kPanel, kPanel, chosen + i * kPanel);
    }
    kernels.screen->encode(*this, chosen, codes, &norms[panel * kPanel]);
    store_codes(*this, panel, codes);
  }
}

}  // namespace hmax::cpu
