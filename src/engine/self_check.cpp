// A value passes if it is within 1e-4 of the CPU's, as the back ends promise each other.
//
// Some models cannot keep that promise for every value. Inhibition, as in mutch2008, sets a unit to
// 0 under a threshold, so the last bit of a sum may decide between 0 and its whole value; a root is
// likewise steep at 0. Such a value shows itself on the CPU alone: it jumps when the pixels move by
// a little more than rounding would move them. So before a mismatch counts, the CPU runs again on
// nudged images, and each value is allowed a few times the farthest that it moved.
#include "engine/self_check.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/message.h"
#include "core/option_names.h"
#include "core/random.h"
#include "cpu/cpu_backend.h"

namespace hmax {
namespace {

constexpr double kTolerance = 1e-4;
/// Of a texture whose own contrast is 1. A 256th of an 8-bit level is 1.5e-5.
constexpr float kNudge = 3e-5F;
constexpr int kNudgePairs = 8;
constexpr double kMovementsAllowed = 4;

/// Row after row, from 0 to 1.
struct Probe {
  Extent2 extent;
  std::vector<float> values;

  template <class Pixel>
  Image as_image(int depth) const {
    const int lanes = lanes_of(depth);
    HostBuffer<Pixel> pixels(extent.size() * lanes);
    for (std::int64_t i = 0; i < pixels.size(); ++i) {
      // Each channel starts at another place, so that no two are alike.
      const std::int64_t d = i % lanes;
      const float value =
          d < depth ? values[(i / lanes + d * extent.size() / 3) % extent.size()] : 0;
      pixels.data()[i] =
          static_cast<Pixel>(std::is_integral_v<Pixel> ? std::round(255 * value) : value);
    }
    return {std::move(pixels), extent, depth};
  }
};

/// Random blocks of five sizes, summed. Like a photograph it has contrast at every scale, so that
/// every band counts and prototypes match about as well as they will in the run.
Probe draw_texture(Extent2 extent, Random& random) {
  constexpr std::array kSides{1, 3, 7, 13, 29};
  Probe texture{extent, std::vector<float>(extent.size())};
  for (const int side : kSides) {
    const int across = divide_up(extent.width, side);
    std::vector<float> blocks(std::int64_t{across} * divide_up(extent.height, side));
    for (float& block : blocks) block = static_cast<float>(random.uniform() / kSides.size());
    float* value = texture.values.data();
    for (std::int64_t y = 0; y < extent.height; ++y) {
      for (int x = 0; x < extent.width; ++x) *value++ += blocks[y / side * across + x / side];
    }
  }
  // The GPU takes this image as bytes.
  for (float& value : texture.values) value = std::round(255 * value) / 255;
  return texture;
}

/// Its windows all nearly tie, which the GPU's search hands to a kernel of its own.
Probe draw_haze(Extent2 extent, Random& random) {
  Probe haze{extent, std::vector<float>(extent.size())};
  for (float& value : haze.values) value = static_cast<float>(0.5 + 0.004 * random.uniform());
  return haze;
}

/// Neither square nor a whole number of any kernel's tiles.
Extent2 ragged(int side) {
  return {side + 1, side + side / 8 + 3};
}

/// The model for images of about `side` pixels. If it crops or resizes, it still resamples, but to
/// that size and not to the run's.
Model shrunk(Model model, int side) {
  const bool resamples =
      model.input.crop || !std::holds_alternative<std::monostate>(model.input.resize);
  model.input.crop.reset();
  if (resamples) model.input.resize = Extent2{side, side + side / 8};
  return model;
}

/// How many groups of filters, of all stages, fit some band. None if the model refuses the image.
std::optional<std::size_t> groups_used(const Model& model, std::span<const int> exports, int side) {
  std::set<std::pair<int, int>> used;
  try {
    for (const Step& step :
         make_plan(shrunk(model, side), ragged(side), exports, Fusion::global_pools).steps) {
      const auto* filter = std::get_if<FilterStep>(&step.work);
      if (const auto* search = std::get_if<SearchStep>(&step.work)) filter = &search->filter;
      if (const auto* stream = std::get_if<StreamedStep>(&step.work)) filter = &stream->filter;
      if (filter == nullptr) continue;
      for (const FilterPass& pass : filter->passes) used.emplace(step.stage, pass.group);
    }
  } catch (const ImageError&) {
    return std::nullopt;
  }
  return used.size();
}

/// The least side at which as many filters are used as ever can be. None if no image fits.
std::optional<int> side_for(const Model& model, std::span<const int> exports) {
  std::size_t all = 0;
  for (const Stage& stage : model.stages) {
    if (stage.filter() != nullptr) all += stage.filter()->applied_bank()->groups().size();
  }
  std::optional<int> best;
  std::optional<std::size_t> most;
  for (int side = 40; ragged(side).size() <= kMostPixels && most != all; side += side / 2) {
    const std::optional<std::size_t> used = groups_used(model, exports, side);
    if (used > most) std::tie(best, most) = std::pair(side, used);
  }
  return best;
}

class Trial {
 public:
  Trial(const Model& model, std::span<const int> exports, int side)
      : model_(shrunk(model, side)), exports_(exports) {
    probes_.push_back(draw_texture(ragged(side), random_));
    probes_.push_back(draw_haze(ragged(side + 2), random_));
  }

  /// Both images' rows, from one batch.
  std::vector<float> run(Backend& backend) const {
    return run(backend,
               {probes_[0].as_image<std::uint8_t>(depth()), probes_[1].as_image<float>(depth())});
  }

  /// For each of the `values`, the farthest that it moves when the images are nudged. Each nudge
  /// goes both ways, so that one of the two crosses a threshold on which the value sits.
  std::vector<double> movements(Backend& backend, std::span<const float> values) {
    std::vector<double> farthest(values.size());
    for (int pair = 0; pair < kNudgePairs; ++pair) {
      const std::array ways{draw_texture(probes_[0].extent, random_),
                            draw_texture(probes_[1].extent, random_)};
      for (const float step : {kNudge, -kNudge}) {
        const std::vector<float> moved =
            run(backend, {nudged(probes_[0], ways[0], step), nudged(probes_[1], ways[1], step)});
        for (std::size_t i = 0; i < values.size(); ++i) {
          farthest[i] = std::fmax(farthest[i], std::abs(double{moved[i]} - values[i]));
        }
      }
    }
    return farthest;
  }

  /// The name of the layer that holds value `index` of a result.
  std::string layer_of(std::int64_t index) const {
    for (const Probe& probe : probes_) {
      const Plan plan = make_plan(model_, probe.extent, exports_, Fusion::global_pools);
      for (int e = 0; e < std::ssize(exports_); ++e) {
        if (index < plan.row_offset(e + 1)) return plan.exported(e).name;
      }
      index -= plan.row_size();
    }
    return {};
  }

 private:
  int depth() const { return depth_of(model_.input.colour); }

  Image nudged(Probe probe, const Probe& way, float step) const {
    constexpr float kContrast = 0.13F;  // A texture's standard deviation.
    for (std::size_t i = 0; i < way.values.size(); ++i) {
      probe.values[i] += step * (way.values[i] - 0.5F) / kContrast;
    }
    return probe.as_image<float>(depth());
  }

  std::vector<float> run(Backend& backend, const std::array<Image, 2>& images) const {
    const auto plan_for = [&](const Image& image) {
      return make_plan(model_, image.extent(), exports_, backend.batch_policy().fusion);
    };
    const std::array plans{plan_for(images[0]), plan_for(images[1])};
    std::vector<float> values(plans[0].row_size() + plans[1].row_size());
    const std::span rows(values);
    backend.run(std::array{BatchItem{images[0].view(), &plans[0], rows.first(plans[0].row_size())},
                           BatchItem{images[1].view(), &plans[1], rows.last(plans[1].row_size())}},
                nullptr);
    return values;
  }

  Model model_;
  std::span<const int> exports_;
  Random random_{1};
  std::vector<Probe> probes_;
};

/// A model whose values overflow does so on every device, and the run says so.
bool agrees(double actual, double expected, double movement) {
  if (!std::isfinite(expected)) return !std::isfinite(actual);
  return std::abs(actual - expected) <=
         kTolerance * std::max(1.0, std::abs(expected)) + kMovementsAllowed * movement;
}

}  // namespace

void check_against_cpu(Backend& backend, const Model& model, std::span<const int> exports) {
  const std::optional<int> side = side_for(model, exports);
  if (!side) return;  // The run will refuse every image, and say why.
  Trial trial(model, exports, *side);
  const std::vector<float> actual = trial.run(backend);
  // The exhaustive search has nothing to prepare, and these images are small.
  const std::unique_ptr<Backend> cpu = cpu::make_backend(model, "exhaustive");
  const std::vector<float> expected = trial.run(*cpu);

  std::vector<double> movements;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (agrees(actual[i], expected[i], 0)) continue;
    if (movements.empty()) movements = trial.movements(*cpu, expected);
    if (agrees(actual[i], expected[i], movements[i])) continue;
    throw Error(text(backend.hardware(), " gave ", actual[i], " where the CPU gives ", expected[i],
                     ", in ", trial.layer_of(static_cast<std::int64_t>(i)),
                     " of a test image, so its answers cannot be trusted; use ",
                     option_name("device", "cpu")));
  }
}

}  // namespace hmax
