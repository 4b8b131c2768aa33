#include "reference/operations.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

namespace hmax::reference {
namespace {

template <class Visit>
void for_each_unit(Window2 window, Visit visit) {
  for (int y = window.rows.begin; y < window.rows.end; ++y) {
    for (int x = window.columns.begin; x < window.columns.end; ++x) visit(y, x);
  }
}

Window2 whole(const Plane& plane) {
  return Window2::at({}, plane.extent.plane());
}

template <class Visit>
void for_each_value(const Plane& plane, Visit visit) {
  for_each_unit(whole(plane), [&](int y, int x) {
    std::for_each_n(plane.cell(y, x), plane.extent.depth, visit);
  });
}

/// Padding lanes too: the memory may have held an earlier layer.
void clear(const Bands& bands) {
  for (const Plane& band : bands) std::fill_n(band.data, band.extent.height * band.pitch, 0.0);
}

std::pair<double, double> extremes_of(const Plane& plane) {
  std::pair<double, double> extremes{*plane.data, *plane.data};
  for_each_value(plane, [&](double value) {
    extremes = {std::min(extremes.first, value), std::max(extremes.second, value)};
  });
  return extremes;
}

/// What a pool makes of the values that it is shown.
class Pooled {
 public:
  Pooled(Reduction reduction, std::optional<Average> average)
      : reduction_(reduction), average_(average) {}

  /// Returns whether the value is the best so far.
  bool add(double value) {
    total_ += average_ ? average_->term(value) : 0;
    const bool wins =
        ++count_ == 1 || (reduction_ == Reduction::max ? value > best_ : value < best_);
    if (wins) best_ = value;
    return wins;
  }
  double value() const { return average_ ? average_->of(total_, count_) : best_; }

 private:
  Reduction reduction_;
  std::optional<Average> average_;
  double best_ = 0;
  double total_ = 0;
  double count_ = 0;
};

template <class T>
double dot(const std::vector<double>& window, const T* other) {
  return std::transform_reduce(window.begin(), window.end(), other, 0.0);
}

/// The window at `corner` in [depth, y, x] order, normalised and whitened as the stage asks.
std::vector<double> window_at(const Plane& band, Offset2 corner, const Filter& settings,
                              const FilterGroup& group) {
  std::vector<double> window;
  window.reserve(group.shape.size());
  for (int d = 0; d < group.shape.depth; ++d) {
    for_each_unit(Window2::at({}, group.shape.plane()), [&](int y, int x) {
      window.push_back(
          band[{d, corner.y + y * settings.dilation, corner.x + x * settings.dilation}]);
    });
  }
  if (settings.contrast) {
    const double mean = std::accumulate(window.begin(), window.end(), 0.0) / window.size();
    for (double& value : window) value -= mean;
    const double length = std::sqrt(dot(window, window.data())) + *settings.contrast;
    for (double& value : window) value /= length;
  }
  if (!group.whitening) return window;
  std::vector<double> white(window.size());
  for (std::size_t i = 0; i < window.size(); ++i) window[i] -= group.whitening->mean[i];
  for (std::size_t i = 0; i < window.size(); ++i) {
    white[i] = dot(window, &group.whitening->matrix[i * window.size()]);
  }
  return white;
}

/// For each filter of a group, the entries that its distance sums over.
std::vector<std::vector<int>> compared_entries(const Filter& settings, const FilterGroup& group) {
  std::vector<std::vector<int>> all(group.size());
  for (int m = 0; m < group.size(); ++m) {
    std::vector<int>& entries = all[m];
    if (settings.sparse) {
      entries = strongest_channels(group.shape, group.filter(m));
      const int cells = static_cast<int>(entries.size());
      for (int i = 0; i < cells; ++i) entries[i] = entries[i] * cells + i;
    } else {
      entries.resize(group.shape.size());
      std::iota(entries.begin(), entries.end(), 0);
    }
  }
  return all;
}

}  // namespace

void resample(const ResampleStep& step, double* arena) {
  const Plane source = step.source.in(arena);
  const Plane target = step.target.in(arena);
  if (target.extent.empty()) return;
  clear({target});
  for_each_value(target, [&](double& value) { value = step.fill; });
  for_each_unit(step.units, [&](int y, int x) {
    const int first_row = (y - step.units.rows.begin) * step.rows.count;
    const int first_column = (x - step.units.columns.begin) * step.columns.count;
    for (int d = 0; d < target.extent.depth; ++d) {
      double sum = 0;
      for_each_unit(Window2::at({first_row, first_column}, {step.rows.count, step.columns.count}),
                    [&](int i, int j) {
                      sum += source[{d, step.rows.index[i], step.columns.index[j]}] *
                             step.rows.weight[i] * step.columns.weight[j];
                    });
      target[{d, y, x}] = step.clamp ? std::clamp(sum, 0.0, 1.0) : sum;
    }
  });
  if (!step.range_like || step.range_like->extent.empty()) return;
  const auto from = extremes_of(target);
  const auto to = extremes_of(step.range_like->in(arena));
  for_each_value(target, [&](double& value) {
    value = match_range(value, from.first, from.second, to.first, to.second);
  });
}

void copy(const CopyStep& step, double* arena) {
  for (const CopyStep::Copy& copy : step.copies) {
    const Plane source = copy.source.in(arena);
    for (const CopyStep::Target& target : copy.targets) {
      const Plane band = target.band.in(arena);
      for_each_unit(whole(band), [&](int y, int x) {
        double* cell = band.cell(y, x) + target.first_channel;
        std::fill_n(cell, target.lanes(), 0.0);
        if (copy.rows[y] == kOutside || copy.columns[x] == kOutside) return;
        std::copy_n(source.cell(copy.rows[y], copy.columns[x]) + target.channels.begin,
                    target.channels.size(), cell);
      });
    }
  }
}

void activate(const Activation& how, const Bands& bands) {
  for (const Plane& band : bands) {
    for_each_unit(whole(band),
                  [&](int y, int x) { how.apply(band.cell(y, x), band.extent.depth); });
  }
}

void energy(const EnergyStep& step, const Bands& input, const Bands& output) {
  clear(output);
  for (std::size_t b = 0; b < output.size(); ++b) {
    for_each_unit(whole(output[b]), [&](int y, int x) {
      for (int g = 0; g < output[b].extent.depth; ++g) {
        output[b][{g, y, x}] =
            std::sqrt(step.groups.sum_of_squares(g, input[b].cell(y, x), input[b].extent.depth));
      }
    });
  }
  activate(step.activation, output);
}

void filter(const Filter& settings, const FilterStep& step, const Bands& input,
            const Bands& output) {
  clear(output);
  const std::shared_ptr<const FilterBank> bank = settings.applied_bank();
  for (const FilterPass& pass : step.passes) {
    const FilterGroup& group = bank->groups()[pass.group];
    const Response response = settings.response_for(group.shape);
    const auto entries = compared_entries(settings, group);
    for_each_unit(pass.units, [&](int y, int x) {
      const std::vector<double> window =
          window_at(input[pass.input_band], Offset2{y, x} + pass.shift, settings, group);
      const double energy = dot(window, window.data());
      for (int m = 0; m < group.size(); ++m) {
        const std::span<const float> values = group.filter(m);
        const int channel =
            settings.filters_are_channels() ? group.indices[m] : pass.first_channel + m;
        double& unit = output[pass.output_band][{channel, y, x}];
        if (uses_distance(response.kind)) {
          double squared = 0;
          for (const int i : entries[m])
            squared += (window[i] - values[i]) * (window[i] - values[i]);
          unit = response.from_squared_distance(squared);
        } else {
          unit = response.from_dot(dot(window, values.data()), energy);
        }
      }
    });
  }
  activate(step.activation, output);
}

void local_pool(const LocalPoolStep& step, const Bands& input, const Bands& output) {
  clear(output);
  for (std::size_t b = 0; b < output.size(); ++b) {
    for_each_unit(whole(output[b]), [&](int y, int x) {
      for (int d = 0; d < output[b].extent.depth; ++d) {
        Pooled pooled(step.reduction, step.average);
        for (const PoolSource& source : step.sources[b]) {
          for_each_unit({source.rows[y], source.columns[x]}, [&](int i, int j) {
            pooled.add(input[source.band][{d, i, j}]);
          });
        }
        output[b][{d, y, x}] = pooled.value();
      }
    });
  }
  activate(step.activation, output);
}

void read_out(const ReadoutStep& step, const Layer& input_layer, const Bands& input,
              const Bands& output) {
  for (std::size_t b = 0; b < output.size(); ++b) {
    const Readout::Band& how = (*step.readout.bands)[b];
    const Window2 known = input_layer.bands[b].known();
    const auto weights = HostView<const float>::dense(how.weights.data(), how.extent);
    for_each_unit(whole(output[b]), [&](int y, int x) {
      double score = how.constant;
      for_each_unit(Window2::at({}, how.extent.plane()), [&](int i, int j) {
        const Offset2 unit{y * how.window_step + i * how.unit_step,
                           x * how.window_step + j * how.unit_step};
        const Offset2 stored = unit - known.origin();
        for (int d = 0; d < how.extent.depth; ++d) {
          const double value = known.contains(unit) ? input[b][{d, stored.y, stored.x}] : 0;
          score += weights[{d, i, j}] * (value - how.centre[d]);
        }
      });
      output[b][{0, y, x}] = score;
    });
  }
}

void global_pool(const GlobalPoolStep& step, const Layer& input_layer, const Bands& input,
                 const Bands& output, std::span<std::int32_t> winners) {
  clear(output);
  std::ranges::fill(winners, kNoWinner);
  std::int64_t cells = 0;
  for (const Plane& band : output) cells += band.extent.plane().size();
  for (int d = 0; d < input_layer.depth; ++d) {
    std::vector<Pooled> pooled(cells, {step.reduction, step.average});
    step.for_each_area(input_layer, d, [&](const Area& area) {
      const Plane& band = input[area.band];
      for_each_unit(area.units, [&](int y, int x) {
        for (int c = area.cells.begin; c < area.cells.end; ++c) {
          const int cell = step.cells[c];
          const bool wins = pooled[cell].add(band[{d, y, x}]);
          const std::int64_t element = std::int64_t{cell} * band.lanes() + d;
          output.front().data[element] = pooled[cell].value();
          if (!wins || winners.empty()) continue;
          winners[element] = static_cast<std::int32_t>(input_layer.bands[area.band].first_unit +
                                                       band.extent.index({0, y, x}));
        }
      });
    });
  }
  activate(step.activation, output);
}

}  // namespace hmax::reference
