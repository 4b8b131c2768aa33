// A stage's settings in words. One that has no phrase here is given by its key, so none is lost.
#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "info/methods.h"
#include "model/doubts.h"
#include "model_files/filter_record.h"
#include "model_files/model_file.h"
#include "model_files/model_json.h"

namespace hmax {
namespace {

/// By TYPE.KEY=VALUE, KEY=VALUE, TYPE.KEY or KEY, in that order. A # stands for the value. An empty
/// phrase is for what does nothing.
const std::map<std::string, std::string>& phrases() {
  static const std::map<std::string, std::string> kPhrases{
      {"type=pyramid", "built an image pyramid"},
      {"type=local_pool", "pooled locally"},
      {"type=global_pool", "pooled across the bands"},
      {"type=energy", "took the Euclidean length of each group of channels"},
      {"type=join", "joined the channels"},
      {"type=local_contrast", "subtracted the local mean and divided by the local contrast"},
      {"type=fourier", "took the magnitudes of complex filters in the frequency domain"},
      {"type=wavelets", "took the magnitudes of quadrature pairs of unit-length Gabor wavelets"},
      {"type=flatten", "put the values in a row"},
      {"pyramid.scales=1", "a single scale"},
      {"pyramid.scales", "# scales"},
      {"factor", "a factor of # between them"},
      {"layout=cascade", "each sampled from the one before"},
      {"pyramid.layout=centred", "each sampled from the centred image"},
      {"frame", "a frame of # pixels"},
      {"interpolation", "# interpolation"},
      {"antialias=true", "antialiased"},
      {"keep_range=true", "each stretched to the range of the first"},
      {"filter.address=none", "whole windows only"},
      {"address=zero", "zeros beyond the edge"},
      {"address=clamp", "edge values continued outwards"},
      {"address=repeat", "wrapped around at the edge"},
      {"address=mirror", "mirrored at the edge"},
      {"keep_borders=true", ""},
      {"keep_borders=false", "units at the edge set to 0"},
      {"gabor.size", "size # pixels"},
      {"gabor.wavelength", "wavelength #"},
      {"gabor.sigma", "sigma #"},
      {"gabor.orientations", "orientation # degrees"},
      {"gabor.aspect", "aspect ratio #"},
      {"gabor.phase", "phase # degrees"},
      {"gabor.decimals", "rounded to # decimals"},
      {"gabor.stripes=cosine", ""},
      {"gabor.stripes=second_derivative", "the Gaussian's second derivative in place of a cosine"},
      {"gabor.disc=true", "cut to a disc"},
      {"gabor.norm=length", "zero mean and unit length"},
      {"gabor.norm=deviation", "zero mean and unit standard deviation"},
      {"gabor.opponent=true", "in eight colour-opponent forms"},
      {"mix", "weights #"},
      {"combinations", "every combination of one channel per cell at side #"},
      {"response=normalized_dot", "response: the absolute dot product over the window's length"},
      {"response=signed_normalized_dot", "response: the dot product over the window's length"},
      {"response=gaussian", "response: a Gaussian of the Euclidean distance"},
      {"response=distance", "response: the Euclidean distance"},
      {"response=squared_distance", "response: the squared Euclidean distance"},
      {"response=dot", "response: the dot product"},
      {"response=rectified_dot", "response: the half-rectified dot product"},
      {"epsilon", "# added to the window's squared length"},
      {"size_correction", "sigma growing with size from a side of #"},
      {"sparse=true", "only each cell's strongest channel compared"},
      {"sizes_as=channels", ""},
      {"sizes_as=bands", "each size as a band"},
      {"sizes_as=matched", "each size on its own band"},
      {"channels=together", ""},
      {"channels=each", "applied to each channel"},
      {"channels=matched", "each applied to its own channels"},
      {"dilation=1", ""},
      {"contrast", "each window centred, and divided by its length plus #"},
      {"whiten=true", "whitened"},
      {"local_pool.size", "windows of side #"},
      {"local_pool.scales=1", "within each band"},
      {"local_pool.scales", "# adjacent bands together"},
      {"scale_step", "a step of # between bands"},
      {"layout=inside", "whole windows from the top left"},
      {"layout=cover", "windows cut off at the far edges"},
      {"layout=cover_end", "windows cut off at the far edges, with an empty one at the very edge"},
      {"layout=centred", "whole windows placed about the centre"},
      {"reduction=best", "keeping the best match"},
      {"reduction=mean", "taking the mean"},
      {"reduction=lp", "taking the p-th root of the mean p-th power"},
      {"grids=1", "over all positions"},
      {"grids", "in grids of side #"},
      {"radius", "within # of the frame from each prototype's origin"},
      {"scale_radius", "and within # of its band"},
      {"unmatched=refuse", ""},
      {"unmatched=zero", "0 where a filter does not fit"},
      {"log_range", "after stretching from 0 to # and taking ln(1 + v)"},
      {"padding", "mirrored padding of # pixels"},
      {"cycles", "a Gaussian blur that halves # cycles per image"},
      {"constant", "# added to the contrast"},
      {"wavelength", "wavelength # pixels"},
      {"orientations", "orientation # degrees"},
      {"envelope", "a Gaussian envelope with a standard deviation of # times the wavelength"},
      {"cutoff", "cut off where that is under #"},
      {"tuning=gabor", "Gabor tuning with zero mean"},
      {"tuning=polar", "Gaussian tuning in radial frequency and in angle"},
      {"radial", "radial coefficient #"},
      {"angular", "angular coefficient #"},
      {"block=1", ""},
      {"block", "averaged in blocks of side #"},
      {"origin", "sampled from pixel # on"},
      {"count", "# samples along each axis"},
      {"order", "ordered by #"},
      {"gain=1", ""},
      {"gain", "multiplied by #"},
      {"offset", "# added"},
      {"normalize.size", "divided by the root mean square of # channels"},
      {"normalize.stride", "taken # apart"},
      {"normalize.constant", "with a semi-saturation constant of #"},
      {"inhibit", "channels under # of their cell's range set to 0"},
      {"compete", "less # of each cell's maximum, down to 0"},
      {"power=1", ""},
      {"power", "raised to the power #"},
      {"power_offset", "with an offset of #"}};
  return kPhrases;
}

std::string in_words(const Json& value) {
  if (value.is_number_float()) return text(value.get<double>());
  if (!value.is_array()) return plain_text(value);
  std::vector<std::string> items;
  for (const Json& item : value)
    items.push_back(item.is_array() ? '[' + in_words(item) + ']' : in_words(item));
  return listed(items);
}

std::string phrase_for(const std::string& type, const std::string& key, const Json& value) {
  const std::string words = in_words(value);
  for (const std::string& place : {text(type, '.', key, '=', words), text(key, '=', words)}) {
    if (phrases().contains(place)) return phrases().at(place);
  }
  // Nothing, no and 0 all mean that a setting does nothing, but for these.
  const bool zero_counts =
      key.ends_with("phase") || key.ends_with("orientations") || key == "scale_radius";
  if (words == "none" || words == "false" || (words == "0" && !zero_counts)) return "";
  for (const std::string& place : {text(type, '.', key), key}) {
    if (!phrases().contains(place)) continue;
    std::string phrase = phrases().at(place);
    return phrase.replace(phrase.find('#'), 1, words);
  }
  return key + ' ' + words;
}

std::string origin_of(const std::string& file, const BankRecord& bank) {
  std::string said = is_builtin(file)
                         ? text("the built-in dictionary \"", file.substr(file.find(':') + 1), '"')
                         : "the file " + std::filesystem::path(file).filename().string();
  if (file.empty()) said = "a dictionary";
  said += " (hash " + bank.hash.substr(0, 12) + ')';
  const std::optional<FilterRecord> learned = learned_record(bank.provenance);
  if (!learned) return said;
  const Json settings = Json::parse(learned->learn, nullptr, false);
  const bool clusters = member(settings, "method") == "kmeans";
  return text(
      said, ", which hmax learned ",
      clusters ? "by k-means of windows" : "by copying random windows", " of side ",
      in_words(member(settings, "sizes")), " from ",
      counted(std::ssize(learned->images), is_builtin(file) ? "sample photograph" : "image"),
      learned->seed ? text(" with seed ", *learned->seed) : "");
}

std::string action_of(const Stage& stage, const Json& settings, const ModelRecord& record) {
  const Filter* filter = stage.filter();
  const auto bank = std::ranges::find(record.banks, stage.name, &BankRecord::stage);
  if (filter == nullptr || bank == record.banks.end())
    return phrase_for("", "type", settings["type"]);
  if (filter->mix) return "mixed the channels";
  if (filter->is_generated())
    return "applied " + counted(bank->count, filter->gabor ? "Gabor filter" : "fixed filter");
  return text("applied ", counted(bank->count, "prototype"), " from ",
              origin_of(filter->filters, *bank));
}

}  // namespace

std::string describe_stages(const Model& model, const ModelRecord& record) {
  const Json all = model_to_json(model)["stages"];
  std::vector<std::string> sentences;
  for (std::size_t s = 0; s < model.stages.size(); ++s) {
    const Stage& stage = model.stages[s];
    std::set<std::string> unsaid{"name", "type", "from", "filters", "learn"};
    for (const IdleSetting& idle : idle_settings(stage)) unsaid.insert(idle.key);
    if (const auto* pyramid = std::get_if<Pyramid>(&stage.operation);
        pyramid != nullptr && pyramid->scales == 1 && !pyramid->frame)
      unsaid.insert({"layout", "interpolation", "address", "antialias"});
    std::vector<std::string> details;
    const auto add = [&](const std::string& key, const Json& value) {
      if (!unsaid.contains(key)) details.push_back(phrase_for(all[s]["type"], key, value));
    };
    for (const auto& item : all[s].items()) {
      if (!item.value().is_object() || unsaid.contains(item.key())) {
        add(item.key(), item.value());
        continue;
      }
      for (const auto& inner : item.value().items())
        add(item.key() + '.' + inner.key(), inner.value());
    }
    std::erase(details, "");
    sentences.push_back(text("Stage ", stage.name,
                             stage.from.empty() ? "" : ", reading " + listed(stage.from) + ',', ' ',
                             action_of(stage, all[s], record),
                             details.empty() ? "" : " (" + join(details, "; ") + ')', '.'));
  }
  return join(sentences, " ");
}

}  // namespace hmax
