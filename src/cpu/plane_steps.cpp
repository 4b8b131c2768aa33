// The steps that filter one plane as a whole. Each image is one task.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "cpu/steps.h"
#include "plan/builder.h"

namespace hmax::cpu {
namespace {

HostView<float> take_plane(Scratch& scratch, Extent2 extent) {
  const std::int64_t pitch = round_up(extent.width, kPanel);
  return {scratch.take<float>(extent.height * pitch), {1, extent.height, extent.width}, pitch};
}

HostView<float> padded(HostView<const float> input, const Padding& padding, Scratch& scratch) {
  const HostView<float> plane = take_plane(scratch, padding.extent());
  const int margin = (plane.extent.width - input.extent.width) / 2;
  for (int y = 0; y < plane.extent.height; ++y) {
    const float* row = input.row(padding.rows[y]);
    std::copy_n(row, input.extent.width, plane.row(y) + margin);
    for (int i = 0; i < margin; ++i) {
      for (const int x : {i, plane.extent.width - 1 - i}) plane.row(y)[x] = row[padding.columns[x]];
    }
  }
  return plane;
}

void take_logarithm(const Kernels& kernels, HostView<float> plane, double range) {
  const auto row = [&](int y) { return std::span(plane.row(y), plane.extent.width); };
  auto [low, high] = kernels.extremes(row(0));
  for (int y = 1; y < plane.extent.height; ++y) {
    const Range own = kernels.extremes(row(y));
    low = std::min(low, own.low);
    high = std::max(high, own.high);
  }
  const bool is_flat = high - low <= kFlatRange * std::max(high, -low);
  const auto scale = static_cast<float>(is_flat ? 0 : range / (high - low));
  for (int y = 0; y < plane.extent.height; ++y) {
    for (float& value : row(y)) value = std::log(1 + scale * (value - low));
  }
}

/// `magnitudes` has `block` rows and columns for each of the band's.
void average_blocks(const Kernels& kernels, HostView<const float> magnitudes, int block,
                    HostView<float> band, int channel, Scratch& scratch) {
  const Scratch::Scope scope(scratch);
  const std::span<const float> weights(scratch.take<float>(block, 1.0F / block / block), block);
  float* sums = scratch.take<float>(magnitudes.pitch);
  for (int y = 0; y < band.extent.height; ++y) {
    kernels.combine(magnitudes.row(y * block), magnitudes.pitch, weights, magnitudes.extent.width,
                    sums);
    for (std::int64_t x = 0; x < band.extent.width; ++x)
      band[{channel, y, static_cast<int>(x)}] =
          std::accumulate(sums + x * block, sums + (x + 1) * block, 0.0F);
  }
}

/// A panel holds the pairs of half as many orientations.
constexpr int kPairs = kPanel / 2;

HostBuffer<float> pack_wavelets(const WaveletStep& step, int band) {
  const Window2 kept = step.grids[band].kept;
  const auto filters = make_wavelets(step.how, band, kept);
  const auto depth = static_cast<int>(step.how.orientations.size());
  const std::int64_t size = kept.extent().size();
  HostBuffer<float> panels(divide_up(depth, kPairs) * size * kPanel);
  std::fill_n(panels.data(), panels.size(), 0.0F);
  for (std::int64_t i = 0; i < size; ++i) {
    for (int d = 0; d < depth; ++d) {
      float* lanes = panels.data() + (d / kPairs * size + i) * kPanel + d % kPairs;
      lanes[0] = filters[i * depth + d].real();
      lanes[kPairs] = filters[i * depth + d].imag();
    }
  }
  return panels;
}

void apply_wavelets(const Kernels& kernels, HostView<const float> input,
                    const WaveletStep::Grid& grid, const float* panel, HostView<float> band,
                    Scratch& scratch) {
  const Scratch::Scope scope(scratch);
  const auto [depth, height, width] = band.extent;
  const Extent2 window = grid.kept.extent();
  // All that the windows cover, with its zeros.
  const Window2 covered = Window2::at(
      grid.kept.origin() + grid.first,
      {(height - 1) * grid.step + window.height, (width - 1) * grid.step + window.width});
  const HostView<float> plane = take_plane(scratch, covered.extent());
  std::fill_n(plane.data, plane.extent.height * plane.pitch, 0.0F);
  const Window2 inside = intersect(covered, Window2::at({}, input.extent.plane()));
  for (int y = inside.rows.begin; y < inside.rows.end; ++y) {
    std::copy_n(input.cell(y, inside.columns.begin), inside.columns.size(),
                plane.cell(y - covered.rows.begin, inside.columns.begin - covered.columns.begin));
  }

  const int units = height * width;
  const float** corners = scratch.take<const float*>(units);
  for (int u = 0; u < units; ++u)
    corners[u] = plane.cell(u / width * grid.step, u % width * grid.step);
  const Windows windows{{corners, corners + units}, window.height, window.width, plane.pitch};
  float* dots = scratch.take<float>(std::int64_t{units} * kPanel);
  for (int first = 0; first < depth; first += kPairs, panel += window.size() * kPanel) {
    kernels.dot_products(windows, panel, dots);
    for (std::int64_t u = 0; u < units; ++u) {
      const float* pair = dots + u * kPanel;
      float* cell = band.data + u * band.lanes() + first;
      for (int d = 0; d < std::min(kPairs, depth - first); ++d)
        cell[d] = std::sqrt(pair[d] * pair[d] + pair[d + kPairs] * pair[d + kPairs]);
    }
  }
}

/// Calls `task(input, tables, scratch)`, after clearing the output, unless that is empty. `fill` is
/// as for PlaneTables::for_size.
template <class Work, class Fill, class Task>
void run_on_plane(const Context& context, const Work& step, Fill fill, Task task) {
  if (context.plan.layers[step.output].units() == 0) return;
  context.workers.run(context.booked_stage, 1, [&](std::int64_t, Worker& worker) {
    std::ranges::fill(context.values(step.output), 0.0F);
    const HostView<float> input = context.band(step.input, 0);
    const auto tables = context.plane_tables[context.stage].for_size(input.extent.plane(), fill);
    task(input, *tables, worker.scratch);
  });
}

using Tables = PlaneTables::Tables;

}  // namespace

void run(const Context& context, const ContrastStep& step) {
  const Kernels& kernels = context.kernels;
  const Extent2 extent = step.padding.extent();
  const auto fill = [&](Tables& made) {
    made.gains.emplace_back(blur_gains(step.how, extent), extent);
  };
  run_on_plane(
      context, step, fill, [&](HostView<float> input, const Tables& tables, Scratch& scratch) {
        const auto fft = kernels.make_fft();
        Spectrum spectrum{extent, scratch.take<float>(Spectrum::size_for(extent)), *fft};
        const HostView<float> detail = padded(input, step.padding, scratch);
        const HostView<float> blurred = take_plane(scratch, extent);
        const Samples all(unmoved(extent.height), unmoved(extent.width), Samples::Part::real,
                          extent.width);
        const auto blur = [&](HostView<float> plane) {
          kernels.transform_plane(plane, tables.gains, spectrum, scratch);
          kernels.filter_spectrum(spectrum, tables.gains.front(), all, blurred, scratch);
        };
        if (step.how.log_range) take_logarithm(kernels, detail, *step.how.log_range);
        blur(detail);
        for (int y = 0; y < extent.height; ++y) {
          float* own = detail.row(y);
          float* around = blurred.row(y);
          for (int x = 0; x < extent.width; ++x) {
            own[x] -= around[x];
            around[x] = own[x] * own[x];
          }
        }
        blur(blurred);
        const auto constant = static_cast<float>(step.how.constant);
        for (int y = 0, margin = step.how.padding; y < input.extent.height; ++y) {
          const float* own = detail.cell(y + margin, margin);
          std::transform(own, own + input.extent.width, blurred.cell(y + margin, margin),
                         context.band(step.output, 0).row(y), [=](float value, float energy) {
                           return value / (constant + std::sqrt(std::abs(energy)));
                         });
        }
      });
}

void run(const Context& context, const FourierStep& step) {
  const Kernels& kernels = context.kernels;
  const Extent2 extent = step.padding.extent();
  const auto fill = [&](Tables& made) {
    for_each_gains(step.how, extent,
                   [&](const Gains& gains) { made.gains.emplace_back(gains, extent); });
  };
  run_on_plane(
      context, step, fill, [&](HostView<float> input, const Tables& tables, Scratch& scratch) {
        const auto fft = kernels.make_fft();
        Spectrum spectrum{extent, scratch.take<float>(Spectrum::size_for(extent)), *fft};
        kernels.transform_plane(padded(input, step.padding, scratch), tables.gains, spectrum,
                                scratch);
        const HostView<float> magnitudes = take_plane(
            scratch, {static_cast<int>(step.rows.size()), static_cast<int>(step.columns.size())});
        std::fill_n(magnitudes.data, magnitudes.extent.height * magnitudes.pitch, 0.0F);
        const Samples samples(step.rows, step.columns, Samples::Part::magnitude, extent.width);
        const int depth = context.plan.layers[step.output].depth;
        for (int f = 0; f < std::ssize(tables.gains); ++f) {
          kernels.filter_spectrum(spectrum, tables.gains[f], samples, magnitudes, scratch);
          average_blocks(kernels, magnitudes, step.how.block, context.band(step.output, f / depth),
                         f % depth, scratch);
        }
      });
}

void run(const Context& context, const WaveletStep& step) {
  const auto is_empty = [&](int b) { return context.band(step.output, b).extent.empty(); };
  const auto fill = [&](Tables& made) {
    for (int b = 0; b < std::ssize(step.grids); ++b)
      made.wavelets.push_back(is_empty(b) ? HostBuffer<float>() : pack_wavelets(step, b));
  };
  run_on_plane(context, step, fill,
               [&](HostView<float> input, const Tables& tables, Scratch& scratch) {
                 for (int b = 0; b < std::ssize(step.grids); ++b) {
                   if (is_empty(b)) continue;
                   apply_wavelets(context.kernels, input, step.grids[b], tables.wavelets[b].data(),
                                  context.band(step.output, b), scratch);
                 }
               });
}

double plane_bytes(const Plan& plan) {
  constexpr double kWorkingPlanes = 14;
  double values = 0;
  for (const Step& step : plan.steps) {
    if (const auto* contrast = std::get_if<ContrastStep>(&step.work)) {
      values += kWorkingPlanes * contrast->padding.extent().size();
    } else if (const auto* fourier = std::get_if<FourierStep>(&step.work)) {
      // The gains, and in double the wedges that they are made of.
      const auto planes = fourier->how.orientations.size() * (fourier->how.wavelength.size() + 2);
      values +=
          (planes + kWorkingPlanes) * fourier->padding.extent().size() +
          2.0 * fourier->columns.size() * (fourier->rows.size() + fourier->padding.rows.size());
    } else if (const auto* wavelets = std::get_if<WaveletStep>(&step.work)) {
      const int lanes = 2 * round_up(plan.layers[wavelets->output].depth, kPairs);
      for (const auto& grid : wavelets->grids) values += 2.0 * lanes * grid.kept.extent().size();
      values += (kPanel + kWorkingPlanes) * plan.slot(wavelets->input, 0).size();
    }
  }
  return sizeof(float) * values;
}

}  // namespace hmax::cpu
