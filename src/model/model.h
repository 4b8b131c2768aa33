// A model as plain data. A field has the name of its JSON key, and its default is here. One that
// has no key is not part of the identity by which stored features are reused (model_record.h).
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/activation.h"
#include "core/extent.h"
#include "core/image.h"
#include "core/response.h"
#include "core/sampler.h"
#include "model/filter_bank.h"
#include "model/gabor.h"
#include "model/model_spec.h"
#include "model/plane_stages.h"
#include "model/readout.h"

namespace hmax {

/// How an image of another aspect gets to an exact size.
enum class Fit { crop, pad, stretch };

/// No resizing, the length of the shorter side, or an exact size.
using Resize = std::variant<std::monostate, int, Extent2>;

/// What happens to an image before any stage: its pixels are read, cropped and resized.
struct Input {
  std::optional<Window2> crop;
  Resize resize;
  Fit fit = Fit::crop;
  Interpolation interpolation = Interpolation::cubic;
  double background = 0.5;  ///< The grey behind transparent pixels, and of padding.
  ColourSpace colour = ColourSpace::grey;
  std::optional<SampleRange> range;
  /// Whether cubic resampling is kept within black and white. It has no key: the engine clears it
  /// for an image whose own values lie beyond them.
  bool trims_overshoot = true;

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
enum class SizesAs {
  channels,
  bands,    ///< Each size makes a band from each band of the input.
  matched,  ///< Size k makes band k, from band k alone.
};

/// How filters meet the channels of the input. Unless together, they have a depth of 1.
enum class ChannelUse {
  together,
  each,     ///< Every filter meets every channel; the filter runs faster in the output.
  matched,  ///< The channels are cut into equal runs, and each run meets one filter.
};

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
  std::string filters;  ///< A filter file, or `builtin:NAME`. Empty if generated, or until learned.
  /// Filters of one cell, each a weight for every channel.
  std::optional<std::vector<std::vector<double>>> mix;
  /// The side of filters that have a 1 in one channel of each cell, in every possible way.
  std::optional<int> combinations;
  ResponseKind response = ResponseKind::gaussian;
  double epsilon = 0;
  double sigma = 1;
  int size_correction = 0;  ///< If not 0, sigma grows with a filter's side and is `sigma` at this.
  bool sparse = false;      ///< Compares only each cell's `strongest_channels`.
  Address address = Address::none;
  bool keep_borders = true;  ///< If false, units whose window touches the padding are 0.
  SizesAs sizes_as = SizesAs::channels;
  ChannelUse channels = ChannelUse::together;
  int dilation = 1;  ///< From one cell of a window to the next.
  /// If set, each window x first becomes (x - mean(x)) / (|x - mean(x)| + contrast).
  std::optional<double> contrast;
  bool whiten = false;  ///< Then applies the bank's Whitening. Both are for the dot responses only.
  Learning learn;

  std::shared_ptr<const FilterBank> bank;  ///< Generated or loaded; null until then.

  bool is_generated() const { return gabor || mix || combinations; }
  /// Makes `file` the only source of its filters.
  void use_file(const std::string& file);
  /// If not, they are yet to be learned.
  bool has_filters() const { return bank || is_generated() || !filters.empty(); }
  /// Whether filter i of the bank makes channel i.
  bool filters_are_channels() const {
    return sizes_as == SizesAs::channels && channels == ChannelUse::together;
  }
  /// The bank, in groups whose members all meet the same windows.
  std::shared_ptr<const FilterBank> applied_bank() const;
  /// The cells from one corner of a window to the other.
  Extent2 reach_of(Extent3 shape) const {
    return {(shape.height - 1) * dilation + 1, (shape.width - 1) * dilation + 1};
  }
  Response response_for(Extent3 shape) const;
  /// Whether learning looks at `learn.samples` windows, and not only at those that it keeps.
  bool learns_statistics() const { return whiten || learn.method == LearnMethod::kmeans; }
};

enum class PoolLayout {
  inside,   ///< Whole windows, from the top left corner on.
  cover,    ///< A window at every step, cut off at the far edges.
  centred,  ///< Whole windows, symmetric about the centre, over the same area at every scale.
  /// As `cover`, and where a step ends on the far edge, one more window, which is empty and so 0.
  cover_end,
};

enum class PoolKind { best, mean, lp };

/// What a pool makes of the values in its window.
struct Pooling {
  PoolKind reduction = PoolKind::best;
  double p = 2;  ///< Of lp.

  /// Nothing if it keeps the best.
  std::optional<Average> average() const;
};

struct LocalPool {
  std::vector<int> size{8};    ///< In cells of the finest band pooled; one, or one a band.
  std::vector<int> step{3};    ///< Cells between windows; likewise.
  std::vector<int> scales{2};  ///< One count; or one a band, and then the pools follow each other.
  int scale_step = 2;
  PoolLayout layout = PoolLayout::inside;
  Pooling pooling;

  /// The input bands that one band pools.
  Interval bands_of(int band) const;
  /// Whether neighbouring bands pool some of the same ones.
  bool shares_bands() const { return scales.size() == 1 && scale_step < scales.front(); }
};

/// What happens when a filter has no window to match in an image.
enum class Unmatched { refuse, zero };

struct GlobalPool {
  std::vector<int> grids{1};  ///< One output band of n x n cells for each.
  /// If set, each filter is matched only this far from its origin, as a fraction of the frame.
  std::optional<double> radius;
  int scale_radius = 1;  ///< With `radius`: and only this many bands from its own.
  Unmatched unmatched = Unmatched::refuse;
  Pooling pooling;
};

/// Each group of channels becomes one: its Euclidean length.
struct Energy {
  ChannelGroups groups{2, 1};
};

/// The channels of several stages, one after the other.
struct Join {};

enum class LayerAxis { band, channel, y, x };

/// All of a layer's values as one row, in another order than that of an export.
struct Flatten {
  /// The slowest first.
  std::vector<LayerAxis> order{LayerAxis::band, LayerAxis::channel, LayerAxis::y, LayerAxis::x};
};

/// What stands for the image where a stage's name or index would.
inline constexpr const char* kInputName = "input";
inline constexpr int kInputStage = -1;

struct Stage {
  std::string name;
  std::variant<Pyramid, Filter, LocalPool, GlobalPool, Energy, Join, LocalContrast, Fourier,
               Wavelets, Flatten, Readout>
      operation;
  Activation activation;
  /// The names of the earlier stages that it reads; if none, the stage before, or the image for the
  /// first.
  std::vector<std::string> from;

  const Filter* filter() const { return std::get_if<Filter>(&operation); }
  Filter* filter() { return std::get_if<Filter>(&operation); }
  /// For a stage that a user named. Throws UsageError if it is of another kind.
  const Filter& required_filter() const;
  /// Whether it is a global pool that can say which unit gave each of its values.
  bool finds_matches() const;
};

/// A work to cite, as the fields of a BibTeX entry.
using Citation = std::map<std::string, std::string>;

/// Stages in an order in which they can run. What asks about their inputs needs a model that has
/// passed `check_stages`.
struct Model {
  std::string description;
  std::vector<Citation> citations;
  Input input;
  std::vector<Stage> stages;
  ModelSpec spec;                  ///< What it was loaded from, for messages.
  std::vector<std::string> files;  ///< The JSON files that that named.

  /// The index of the stage called `name`. Throws UsageError, listing the stages, if there is none.
  int find(const std::string& name) const;

  /// The stages that `stage` reads.
  std::vector<int> inputs_of(int stage) const;
  /// For a stage that reads just one.
  int input_of(int stage) const;
  /// Whether it reads the image, or its pyramid.
  bool reads_pixels(int stage) const;
  /// The stages that read `stage`, which may be kInputStage, in order.
  std::vector<int> readers_of(int stage) const;
  /// The `wanted` stages and all that they need, in order.
  std::vector<int> needed_for(std::span<const int> wanted) const;
};

/// Some stages, with all that they need, as a model of their own.
struct Submodel {
  Submodel(const Model& whole, std::span<const int> wanted);

  Model model;
  std::vector<int> stages;  ///< Those that were wanted, but for the image, as indices in `model`.
};

/// The stages called `names`, in that order; the last stage if there are none. Throws UsageError
/// for a name that is unknown or repeated.
std::vector<int> find_stages(const Model& model, const std::vector<std::string>& names);

/// The filter stages that hold prototypes, in order: those that read a pooled or filtered layer, or
/// have no filters yet. Gabor filters and mixes are no prototypes.
std::vector<int> prototype_stages(const Model& model);

/// The stage that one bank of prototypes fills unless another is named: the first filter stage that
/// does not read pixels, and if it can be, one that holds prototypes. Throws UsageError if there is
/// none.
int dictionary_stage(const Model& model);

}  // namespace hmax
