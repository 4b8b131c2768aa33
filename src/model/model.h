// A model as plain data. Each field is the JSON key of the same name, and its default is here.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/extent.h"
#include "core/response.h"
#include "core/sampler.h"
#include "model/filter_bank.h"
#include "model/gabor.h"

namespace hmax {

/// How an image of another aspect gets to an exact size.
enum class Fit { crop, pad, stretch };

/// No resizing, the length of the shorter side, or an exact size.
using Resize = std::variant<std::monostate, int, Extent2>;

/// What happens to an image before the first stage: the crop, then the resizing.
struct Input {
  std::optional<Window2> crop;
  Resize resize;
  Fit fit = Fit::crop;
  double background = 0.5;  ///< The grey behind transparent pixels, and of padding.

  bool operator==(const Input&) const = default;
};

enum class PyramidLayout {
  cascade,  ///< Each level is sampled from the one before, top left pixels coinciding.
  centred,  ///< Each level is sampled from the image, which is centred in a frame.
};

struct Pyramid {
  int scales = 12;
  double factor = 1.113;
  PyramidLayout layout = PyramidLayout::cascade;
  std::optional<Extent2> frame;  ///< Of the centred layout; by default the image's own size.
  Interpolation interpolation = Interpolation::linear;
  Address address = Address::clamp;
  bool antialias = false;
  bool keep_range = false;  ///< Stretches every later level to the extremes of the first.
};

/// What filters of different sizes become in the output.
enum class SizesAs { channels, bands };

enum class LearnMethod { imprint, kmeans };

enum class Sampling {
  per_size,    ///< Equally many prototypes of each size.
  per_window,  ///< Every window is equally likely, so small sizes dominate.
};

/// How `hmax learn` fills a filter stage unless told otherwise.
struct Learning {
  LearnMethod method = LearnMethod::imprint;
  int count = 1000;
  std::vector<int> sizes{4, 8, 12, 16};
  Sampling sampling = Sampling::per_size;
  std::optional<int> band;   ///< The only band to cut from.
  int samples = 60000;       ///< Windows of each size for k-means and for whitening.
  int rounds = 10;           ///< Of k-means.
  double regularizer = 0.3;  ///< Share of the mean eigenvalue added to each before whitening.
};

struct Filter {
  std::optional<Gabor> gabor;
  std::string filters;  ///< A filter file, or `builtin:NAME`. Empty with `gabor`, or until learned.
  ResponseKind response = ResponseKind::gaussian;
  double epsilon = 0;
  double sigma = 1;
  int size_correction = 0;  ///< If not 0, sigma grows with a filter's side and is `sigma` at this.
  bool sparse = false;      ///< Compares only each cell's `strongest_channels`.
  Address address = Address::none;
  bool keep_borders = true;  ///< If false, units whose window touches the padding are 0.
  SizesAs sizes_as = SizesAs::channels;
  /// If set, each window x first becomes (x - mean(x)) / (|x - mean(x)| + contrast).
  std::optional<double> contrast;
  bool whiten = false;  ///< Then applies the bank's Whitening. Both are for the dot responses only.
  Learning learn;

  std::shared_ptr<const FilterBank> bank;  ///< Generated or loaded; null until then.

  Response response_for(Extent3 shape) const;
};

enum class PoolLayout {
  inside,   ///< Whole windows, from the top left corner on.
  cover,    ///< A window at every step, cut off at the far edges.
  centred,  ///< Whole windows, symmetric about the centre, over the same area at every scale.
};

struct LocalPool {
  std::vector<int> size{8};  ///< In cells of the finest band pooled; one, or one a band.
  std::vector<int> step{3};  ///< Cells between windows; likewise.
  int scales = 2;
  int scale_step = 2;
  PoolLayout layout = PoolLayout::inside;
};

/// What happens when a filter has no window to match in an image.
enum class Unmatched { refuse, zero };

struct GlobalPool {
  std::vector<int> grids{1};  ///< One output band of n x n cells for each.
  /// If set, each filter is matched only this far from its origin, as a fraction of the frame.
  std::optional<double> radius;
  int scale_radius = 1;  ///< With `radius`: and only this many bands from its own.
  Unmatched unmatched = Unmatched::refuse;
};

struct Stage {
  std::string name;
  std::variant<Pyramid, Filter, LocalPool, GlobalPool> operation;
  Activation activation;

  const Filter* filter() const { return std::get_if<Filter>(&operation); }
  Filter* filter() { return std::get_if<Filter>(&operation); }
  /// For a stage that a user named. Throws UsageError if it is of another kind.
  const Filter& required_filter() const;
};

struct Model {
  std::string description;
  Input input;
  std::vector<Stage> stages;

  /// The index of the stage called `name`. Throws UsageError, listing the stages, if there is none.
  int find(const std::string& name) const;
  /// The model cut after `stage`.
  Model through(int stage) const;
  /// The next stage, if it is a global pool; else null.
  const GlobalPool* global_pool_after(int stage) const;
};

/// The stages called `names`, in that order; the last stage if there are none. Throws UsageError
/// for a name that is unknown or repeated.
std::vector<int> find_stages(const Model& model, const std::vector<std::string>& names);

/// What a stage's output is like, whatever the image.
struct LayerType {
  int depth = 1;
  int bands = 1;
  Best best = Best::largest;
};

/// The type of each stage's output. Throws UsageError unless every filter stage has its bank and
/// the stages fit together.
std::vector<LayerType> validate(const Model& model);

/// The type of what `stage` reads. Only the stages before it need their banks.
LayerType input_type(const Model& model, int stage);

}  // namespace hmax
