#include "model_files/stage_json.h"

#include <algorithm>

#include "core/image.h"
#include "model/validate.h"

namespace hmax {
namespace {

constexpr int kMostStages = 64;
constexpr int kMostScales = 64;
constexpr int kMostSide = 14000;  // Its square is just within the pixel limit.

const std::vector<std::string> kStageTypes{"pyramid",  "filter", "local_pool",     "global_pool",
                                           "energy",   "join",   "local_contrast", "fourier",
                                           "wavelets", "flatten"};

/// The numbers in text like "640x480+10+20" that has exactly these `separators`, or nothing.
std::vector<int> split_numbers(const Json& json, std::string_view separators) {
  if (!json.is_string()) return {};
  std::vector<int> numbers{-1};
  for (const char c : json.get_ref<const std::string&>()) {
    const std::size_t done = numbers.size() - 1;
    if (c >= '0' && c <= '9' && numbers.back() < 100'000'000) {
      numbers.back() = std::max(numbers.back(), 0) * 10 + (c - '0');
    } else if (numbers.back() >= 0 && done < separators.size() && c == separators[done]) {
      numbers.push_back(-1);
    } else {
      return {};
    }
  }
  if (numbers.back() < 0 || numbers.size() != separators.size() + 1) return {};
  return numbers;
}

Codec<Extent2> size() {
  return {
      [](const Json& json) {
        const std::vector<int> n = split_numbers(json, "x");
        if (n.empty() || std::min(n[0], n[1]) < kLeastSide || std::max(n[0], n[1]) > kMostSide) {
          throw_expected(text("WxH with sides from ", kLeastSide, " to ", kMostSide), json);
        }
        return Extent2{n[1], n[0]};
      },
      [](Extent2 extent) { return Json(text(extent)); },
      []() -> Json {
        return {{"type", "string"}, {"pattern", "^[0-9]+x[0-9]+$"}};
      }};
}

Codec<Window2> region() {
  return {[](const Json& json) {
            const std::vector<int> n = split_numbers(json, "x++");
            if (n.empty() || std::min(n[0], n[1]) < kLeastSide) {
              throw_expected(text("WxH+X+Y with sides of at least ", kLeastSide), json);
            }
            return Window2::at({n[3], n[2]}, {n[1], n[0]});
          },
          [](Window2 w) { return Json(text(w.extent(), '+', w.columns.begin, '+', w.rows.begin)); },
          []() -> Json {
            return {{"type", "string"}, {"pattern", "^[0-9]+x[0-9]+\\+[0-9]+\\+[0-9]+$"}};
          }};
}

Codec<Resize> resize() {
  const auto side = integer(kLeastSide, kMostSide);
  const auto exact = or_none(size());
  return {[=](const Json& json) -> Resize {
            if (json.is_number()) return side.read(json);
            if (json.is_null() || json == "none") return std::monostate();
            if (split_numbers(json, "x").empty()) throw_expected("N, WxH or none", json);
            return size().read(json);
          },
          [](const Resize& value) {
            if (const int* n = std::get_if<int>(&value)) return Json(*n);
            const Extent2* extent = std::get_if<Extent2>(&value);
            return Json(extent != nullptr ? text(*extent) : "none");
          },
          [=]() -> Json {
            return {{"anyOf", {side.schema(), exact.schema()}}};
          }};
}

/// A list of degrees, or how many to spread evenly over 180 degrees.
Codec<std::vector<double>> orientations() {
  const auto count = integer(1, 180);
  const auto degrees = list(number(-360, 360), 180);
  return {[=](const Json& json) {
            if (json.is_array()) return degrees.read(json);
            std::vector<double> even(count.read(json));
            for (std::size_t d = 0; d < even.size(); ++d) even[d] = 180.0 * d / even.size();
            return even;
          },
          degrees.write,
          [=]() -> Json {
            return {{"anyOf", {count.schema(), degrees.schema()}}};
          }};
}

Codec<SampleRange> sample_range() {
  const auto ends = list(number(-1e9, 1e9), 2);
  return {[=](const Json& json) {
            if (json.is_array() && json.size() == 2 && json[0] != json[1]) {
              const std::vector<double> values = ends.read(json);
              return SampleRange{values[0], values[1]};
            }
            throw_expected("two different numbers, such as 0,255", json);
          },
          [=](SampleRange range) {
            return ends.write({range.black, range.white});
          },
          ends.schema};
}

Codec<Address> address() {
  return choice<Address>({"none", "zero", "clamp", "repeat", "mirror"});
}

Codec<Interpolation> interpolation() {
  return choice<Interpolation>({"nearest", "linear", "cubic"});
}

Fields input_fields(Input& input) {
  return Fields()
      .add("crop", input.crop, or_none(region()), "The region to keep, as WxH+X+Y.")
      .add("resize", input.resize, resize(), "The shorter side N, or an exact size WxH.")
      .add("fit", input.fit, choice<Fit>({"crop", "pad", "stretch"}),
           "How an image of another aspect gets to WxH.")
      .add("interpolation", input.interpolation, interpolation(), "The filtering of resizing.")
      .add("background", input.background, number(0, 1), "The grey of transparency and padding.")
      .add("range", input.range, or_none(sample_range()),
           "The samples that mean black and white, as [LOW, HIGH].")
      .add("colour", input.colour, choice<ColourSpace>({"grey", "rgb"}),
           "One channel, or red, green and blue.");
}

Fields gabor_fields(Gabor& gabor) {
  const auto lengths = one_or_list(number(0.01, 1000), kMostScales);
  return Fields()
      .add("size", gabor.size, one_or_list(integer(2, 127), kMostScales), "Sides, in pixels.")
      .add("wavelength", gabor.wavelength, lengths, "In pixels; one value, or one for each size.")
      .add("sigma", gabor.sigma, lengths, "Of the envelope; one value, or one for each size.")
      .add("orientations", gabor.orientations, orientations(),
           "A list of degrees (0 has vertical stripes), or how many to spread over 180.")
      .add("aspect", gabor.aspect, number(0, 100),
           "Below 1, the envelope is long along the stripes.")
      .add("phase", gabor.phase, one_or_list(number(-360, 360), 16),
           "Degrees: 0 detects bars and 90 edges. [0, 90] makes quadrature pairs.")
      .add("decimals", gabor.decimals, or_none(integer(1, 9)), "Rounds the finished filters.")
      .add("stripes", gabor.stripes, choice<Stripes>({"cosine", "second_derivative"}),
           "What the Gaussian envelope multiplies.")
      .add("disc", gabor.disc, boolean(), "Cut each filter to the disc in its square.")
      .add("norm", gabor.norm, choice<Norm>({"length", "deviation"}),
           "Scale each filter to a length, or a standard deviation, of 1.")
      .add("opponent", gabor.opponent, boolean(), "Make eight colour-opponent filters of each.");
}

Fields learning_fields(Learning& learn) {
  return Fields()
      .add("method", learn.method, choice<LearnMethod>({"imprint", "kmeans"}),
           "Copy random windows, or cluster them.")
      .add("count", learn.count, integer(1, 1'000'000), "Prototypes in all.")
      .add("sizes", learn.sizes, one_or_list(integer(1, 64), 32), "Their sides, in cells.")
      .add("sampling", learn.sampling, choice<Sampling>({"per_size", "per_window"}),
           "Equally many of each size, or every window equally likely.")
      .add("band", learn.band, or_none(integer(0, 1023)), "The only band to cut from.")
      .add("samples", learn.samples, integer(1, 10'000'000),
           "Windows of each size for k-means and whitening.")
      .add("rounds", learn.rounds, integer(1, 1000), "Of k-means.")
      .add("regularizer", learn.regularizer, number(1e-6, 1000),
           "The share of the mean eigenvalue that whitening adds to each.");
}

void add_fields(Fields& fields, Pyramid& pyramid) {
  fields.add("scales", pyramid.scales, integer(1, kMostScales), "Levels, the first at full size.")
      .add("factor", pyramid.factor, number(1, 8), "By which each level is smaller than the last.")
      .add("layout", pyramid.layout, choice<PyramidLayout>({"cascade", "centred"}),
           "Sample each level from the last, or from the image centred in a frame.")
      .add("frame", pyramid.frame, or_none(size()),
           "WxH of the centred layout; none is the image's.")
      .add("interpolation", pyramid.interpolation, interpolation(), "The sampler's filtering.")
      .add("address", pyramid.address, address(), "What lies outside the image.")
      .add("antialias", pyramid.antialias, boolean(), "Widen the kernel when shrinking.")
      .add("keep_range", pyramid.keep_range, boolean(),
           "Stretch each level to the extremes of the first.");
}

void add_fields(Fields& fields, Filter& filter) {
  static const auto gabor = or_none(object(gabor_fields));
  static const auto learning = object(learning_fields);
  fields.add("gabor", filter.gabor, gabor, "Generates the filters.")
      .add("filters", filter.filters, string(),
           "A filter file, relative to the model file, or builtin:NAME.")
      .add("mix", filter.mix, or_none(list(list(number(-1e6, 1e6), 4096), 4096)),
           "Filters of one cell: a row of weights for each, with one for every channel.")
      .add("combinations", filter.combinations, or_none(integer(1, 4)),
           "Generates all filters of this side that have a 1 in one channel of each cell.")
      .add("response", filter.response,
           choice<ResponseKind>({"normalized_dot", "signed_normalized_dot", "gaussian", "distance",
                                 "squared_distance", "dot", "rectified_dot"}),
           "What a unit makes of its window and filter.")
      .add("epsilon", filter.epsilon, number(0, 1e6),
           "Added to a window's energy in a normalized dot response.")
      .add("sigma", filter.sigma, number(1e-6, 1e6), "Of the gaussian response.")
      .add("size_correction", filter.size_correction, integer(0, 1024),
           "If not 0, sigma grows with a filter's side and holds as given at this side.")
      .add("sparse", filter.sparse, boolean(), "Compare only each cell's strongest channel.")
      .add("address", filter.address, address(),
           "What lies outside a band; none keeps windows inside.")
      .add("keep_borders", filter.keep_borders, boolean(),
           "If false, units whose window touches the padding are 0.")
      .add("sizes_as", filter.sizes_as, choice<SizesAs>({"channels", "bands", "matched"}),
           "What filters of different sizes become in the output.")
      .add("channels", filter.channels, choice<ChannelUse>({"together", "each", "matched"}),
           "Filters read all channels at once, each channel in turn, or each its own run of them.")
      .add("dilation", filter.dilation, integer(1, 64), "From one cell of a window to the next.")
      .add("contrast", filter.contrast, or_none(number(1e-4, 1e6)),
           "Remove each window's mean, and divide by its length plus this.")
      .add("whiten", filter.whiten, boolean(), "Whiten windows as the filter file says.")
      .add("learn", filter.learn, learning, "Defaults of hmax learn.");
}

void add_fields(Fields& fields, Pooling& pooling) {
  fields
      .add("reduction", pooling.reduction, choice<PoolKind>({"best", "mean", "lp"}),
           "Keep the best match, or take the mean, or the p-th root of the mean p-th power.")
      .add("p", pooling.p, number(1, 8), "Of lp.");
}

void add_fields(Fields& fields, LocalPool& pool) {
  const auto cells = one_or_list(integer(1, 1024), 1024);
  fields.add("size", pool.size, cells, "The window's side; one value, or one for each band made.")
      .add("step", pool.step, cells, "Cells between windows; one value, or one for each band made.")
      .add("scales", pool.scales, one_or_list(integer(1, kMostScales), kMostScales),
           "Bands pooled into one; one value, or one for each band made.")
      .add("scale_step", pool.scale_step, integer(1, kMostScales), "Bands between pools.")
      .add("layout", pool.layout, choice<PoolLayout>({"inside", "cover", "centred", "cover_end"}),
           "Where the windows lie.");
  add_fields(fields, pool.pooling);
}

void add_fields(Fields& fields, GlobalPool& pool) {
  fields
      .add("grids", pool.grids, one_or_list(integer(1, 16), 8), "Pool in n x n cells, for each n.")
      .add("radius", pool.radius, or_none(number(0, 1)),
           "Search only this far from each prototype's origin, as a fraction of the frame.")
      .add("scale_radius", pool.scale_radius, integer(0, 1024),
           "With radius: search only this many bands from the origin's.")
      .add("unmatched", pool.unmatched, choice<Unmatched>({"refuse", "zero"}),
           "What happens to an image in which a filter fits no band.");
  add_fields(fields, pool.pooling);
}

void add_fields(Fields& fields, ChannelGroups& groups) {
  const auto count = integer(1, 1'000'000);
  const Codec<int> size{[=](const Json& json) { return json == "all" ? 0 : count.read(json); },
                        [](int value) { return value == 0 ? Json("all") : Json(value); },
                        [=]() -> Json {
                          return {{"anyOf", {count.schema(), {{"const", "all"}}}}};
                        }};
  fields.add("size", groups.size, size, "The channels in a group.")
      .add("stride", groups.stride, count, "From one channel of a group to the next.");
}

void add_fields(Fields& fields, Energy& energy) {
  add_fields(fields, energy.groups);
}

void add_padding(Fields& fields, int& padding) {
  fields.add("padding", padding, integer(0, 1024), "Units that are mirrored onto each side.");
}

void add_fields(Fields& fields, LocalContrast& stage) {
  fields.add("log_range", stage.log_range, or_none(number(1e-3, 1e6)),
             "First stretch the plane from 0 to this, and take ln(1 + v).");
  add_padding(fields, stage.padding);
  fields
      .add("cycles", stage.cycles, number(0.1, 1e4),
           "Across the padded plane, of the frequency that the blur halves.")
      .add("constant", stage.constant, number(1e-4, 1e6), "Added to the local contrast.");
}

template <class Bank>
void add_wave_fields(Fields& fields, Bank& stage) {
  fields
      .add("wavelength", stage.wavelength, one_or_list(number(2, 1e4), kMostScales),
           "In units of the input. Each makes a band.")
      .add("orientations", stage.orientations, orientations(),
           "A list of degrees (0 has vertical stripes), or how many to spread over 180.")
      .add("envelope", stage.envelope, number(0.01, 100),
           "The Gaussian's standard deviation, in wavelengths.");
}

void add_fields(Fields& fields, Fourier& stage) {
  const auto units = integer(1, kMostSide);
  add_wave_fields(fields, stage);
  fields
      .add("tuning", stage.tuning, choice<Tuning>({"gabor", "polar"}),
           "A Gaussian around the filter's frequency, or one in its radius and its angle.")
      .add("radial", stage.radial, number(0, 1e4), "How sharply a polar filter picks a frequency.")
      .add("angular", stage.angular, number(0, 1e4), "How sharply it picks an orientation.");
  add_padding(fields, stage.padding);
  fields.add("block", stage.block, units, "The side of the square that each unit averages.")
      .add("origin", stage.origin, integer(0, kMostSide), "Where the first block starts.")
      .add("step", stage.step, units, "From one block to the next.")
      .add("count", stage.count, or_none(units), "Blocks along each axis; none is all that fit.");
}

void add_fields(Fields& fields, Wavelets& stage) {
  add_wave_fields(fields, stage);
  fields.add("cutoff", stage.cutoff, number(1e-9, 0.5), "A filter ends where its envelope is this.")
      .add("step", stage.step, one_or_list(integer(1, kMostSide), kMostScales),
           "The side of the grid's cells; one value, or one for each wavelength.");
}

void add_fields(Fields& fields, Flatten& flatten) {
  fields.add("order", flatten.order, list(choice<LayerAxis>({"band", "channel", "y", "x"}), 4),
             "The four axes, the slowest first.");
}

void add_fields(Fields& /*fields*/, Join& /*join*/) {}
void add_fields(Fields& /*fields*/, Readout& /*readout*/) {}

Fields normalization_fields(DivisiveNorm& normalization) {
  Fields fields;
  add_fields(fields, normalization.groups);
  return fields.add("constant", normalization.constant, number(0, 1e6),
                    "Its square is added to the mean square of the group.");
}

Codec<DivisiveNorm> normalization() {
  const auto optional = or_none(object(normalization_fields));
  return {[=](const Json& json) {
            const std::optional<DivisiveNorm> given = optional.read(json);
            return given ? DivisiveNorm{true, given->groups, given->constant} : DivisiveNorm();
          },
          [=](const DivisiveNorm& value) {
            return optional.write(value.active ? std::optional(value) : std::nullopt);
          },
          optional.schema};
}

Fields stage_fields(Stage& stage, std::string& type) {
  Codec<std::string> this_type = string();
  this_type.schema = [=]() -> Json { return {{"const", type}}; };
  Fields fields;
  fields.add("name", stage.name, string(), "Names the stage in options and in output files.")
      .add("type", type, this_type, "The kind of stage.")
      .add("from", stage.from, or_empty(one_or_list(string(), kMostStages)),
           "The stage that it reads, or input; for a join, a list. By default the one before.");
  std::visit([&](auto& operation) { add_fields(fields, operation); }, stage.operation);
  return fields
      .add("gain", stage.activation.gain, number(1e-6, 1e6), "Multiply each value by this.")
      .add("offset", stage.activation.offset, number(-1e6, 1e6), "Then add this.")
      .add("normalize", stage.activation.normalize, normalization(),
           "Divide by the root mean square of a group of channels.")
      .add("inhibit", stage.activation.inhibit, number(0, 1),
           "Zero the channels below this share of each cell's range.")
      .add("compete", stage.activation.compete, number(0, 1),
           "Take this share of each cell's greatest value off all its channels, down to 0.")
      .add("power", stage.activation.power, number(0.05, 8), "Then raise each value to this power.")
      .add("power_offset", stage.activation.power_offset, number(0, 100),
           "Add this before the power, and take its own power off afterwards.");
}

Stage stage_of_type(std::size_t type) {
  const std::vector<decltype(Stage::operation)> all{
      Pyramid{}, Filter{},        LocalPool{}, GlobalPool{}, Energy{},
      Join{},    LocalContrast{}, Fourier{},   Wavelets{},   Flatten{}};
  return {.operation = all[type]};
}

Stage read_stage(const Json& json) {
  if (!json.is_object()) throw_expected("an object in braces", json);
  for (const char* key : {"name", "type"}) {
    if (!json.contains(key)) throw UsageError(text("the key \"", key, "\" is missing"));
  }
  std::size_t index = 0;
  Fields()
      .add("type", index, choice<std::size_t>(kStageTypes), "")
      .read(Json::object({{"type", json["type"]}}));
  Stage stage = stage_of_type(index);
  std::string type;
  stage_fields(stage, type).read(json);
  return stage;
}

}  // namespace

Codec<Input> input_codec() {
  return object(input_fields);
}

Codec<std::vector<Stage>> stages_codec() {
  const auto schema = []() -> Json {
    Json kinds = Json::array();
    for (std::size_t index = 0; index < kStageTypes.size(); ++index) {
      Stage stage = stage_of_type(index);
      std::string type = kStageTypes[index];
      kinds.push_back(stage_fields(stage, type).schema());
      kinds.back()["required"] = {"name", "type"};
    }
    return {{"oneOf", kinds}};
  };
  const auto write = [](Stage stage) {
    std::string type = kStageTypes[stage.operation.index()];
    Json json = stage_fields(stage, type).write();
    if (stage.from.empty()) json.erase("from");
    return json;
  };
  Codec<std::vector<Stage>> codec = list<Stage>({nullptr, write, schema}, kMostStages);
  codec.read = [](const Json& json) {
    if (!json.is_array() || json.empty() || json.size() > kMostStages) {
      throw_expected(text("a list of 1 to ", kMostStages, " stages"), json);
    }
    std::vector<Stage> read;
    for (const Json& item : json) {
      try {
        read.push_back(read_stage(item));
      } catch (const UsageError& error) {
        const bool named = item.contains("name") && item["name"].is_string();
        throw UsageError(text(named ? item["name"].get<std::string>() : text('[', read.size(), ']'),
                              ": ", error.what()));
      }
    }
    check_stages(read);
    return read;
  };
  return codec;
}

}  // namespace hmax
