#include "info/methods.h"

#include <algorithm>
#include <cctype>

#include "features/features.h"
#include "info/settings.h"
#include "model_files/model_file.h"

namespace hmax {
namespace {

/// Of BibTeX's "Last, First and Last, First".
std::vector<std::string> surnames_of(const Citation& work) {
  std::vector<std::string> names;
  std::string rest = work.at("author") + " and ";
  for (std::size_t end = 0; (end = rest.find(" and ")) != std::string::npos; rest.erase(0, end + 5))
    names.push_back(rest.substr(0, std::min(end, rest.find(','))));
  return names;
}

std::string in_text(const Citation& work) {
  const std::vector<std::string> names = surnames_of(work);
  return text(names.size() > 2 ? names[0] + " et al." : listed(names), ", ", work.at("year"));
}

std::string entry_of(const std::string& key, const Citation& work) {
  const char* kind = work.contains("journal")     ? "article"
                     : work.contains("booktitle") ? "inproceedings"
                                                  : "misc";
  std::string entry = text('@', kind, '{', key, ",\n");
  for (const auto& [field, value] : work) entry += text("  ", field, " = {", value, "},\n");
  return entry + "}\n";
}

std::string key_of(const Citation& work) {
  std::string key;
  for (const unsigned char letter : surnames_of(work)[0] + work.at("year")) {
    if (std::isalnum(letter) != 0) key += static_cast<char>(std::tolower(letter));
  }
  return key;
}

std::string pixels(Extent2 size) {
  return text(size.width, " x ", size.height, " pixels");
}

std::string resizing_of(const Input& input) {
  constexpr std::array kKernels{"nearest-neighbour", "antialiased bilinear", "antialiased bicubic"};
  const std::string kernel =
      text(" by ", kKernels.at(static_cast<int>(input.interpolation)), " interpolation");
  if (const int* side = std::get_if<int>(&input.resize))
    return text("scaled to a shorter side of ", *side, " pixels", kernel);
  const Extent2* size = std::get_if<Extent2>(&input.resize);
  if (size == nullptr) return "not resized";
  if (input.fit == Fit::stretch) return "stretched to " + pixels(*size) + kernel;
  if (input.fit == Fit::crop)
    return text("scaled", kernel, " to cover ", pixels(*size), ", of which the centre was kept");
  return text("scaled", kernel, " to fit within ", pixels(*size), ", with the rest padded");
}

std::string framing_of(const Input& input) {
  std::vector<std::string> steps{input.colour == ColourSpace::rgb
                                     ? "read as red, green and blue"
                                     : "converted to grey (0.299 R + 0.587 G + 0.114 B)"};
  steps[0] += input.range ? text(", with samples of ", input.range->black, " and ",
                                 input.range->white, " as 0 and 1")
                          : " on a scale from 0 to 1";
  if (const auto& crop = input.crop) {
    steps.push_back(text("cropped to ", pixels(crop->extent()), " from column ",
                         crop->columns.begin, " and row ", crop->rows.begin));
  }
  steps.push_back(resizing_of(input));
  return text("Each image was ", listed(steps), ". Any ",
              input.fit == Fit::pad ? "padding or " : "", "transparency became a grey of ",
              input.background, '.');
}

std::string sampling_of(VideoSampling video) {
  std::string said;
  if (video.fps) said += text(" Video was sampled at ", *video.fps, " frames per second.");
  if (video.average) {
    said += text(" The features of the frames were averaged over consecutive intervals of ",
                 *video.average, " s, each frame weighted by how long it showed.");
  }
  return said;
}

}  // namespace

std::string listed(std::vector<std::string> items) {
  if (items.size() < 2) return join(items);
  const std::string last = std::move(items.back());
  items.pop_back();
  return join(items) + " and " + last;
}

Methods write_methods(const std::string& features, const Notify& warn) {
  const std::unique_ptr<Features> file = open_features(features, "", warn);
  const FeatureRecord& record = file->intact_record();
  const Model model = restore(record.recipe.model, [](const Model&, int) { return nullptr; });
  const std::optional<PresetUse> preset = preset_of(Json::parse(record.recipe.model.settings));
  // The files of 1.1 hold no citations.
  const std::vector<Citation> works =
      preset && model.citations.empty() ? load({preset->name}).citations : model.citations;
  const std::string version = text_at(file->provenance.json(), "hmax_version");

  Methods methods;
  std::vector<std::string> cited;
  for (const Citation& work : works) {
    cited.push_back(in_text(work));
    methods.bibtex += entry_of(key_of(work), work) + '\n';
  }
  methods.bibtex += entry_of("hmax", {{"author", "{The hmax authors}"},
                                      {"title", "hmax: fast {HMAX} features from images"},
                                      {"note", "Version " + version}});
  std::string kind = "a custom model";
  if (preset)
    kind = text(preset->changes.empty() ? "the" : "a changed form of the", " preset \"",
                preset->name, '"');
  std::vector<std::string> layers;
  for (const Field& layer : file->layers)
    layers.push_back(text(layer.name, " (", counted(layer.width, "value"), ')'));
  methods.paragraph =
      text("Features were computed with hmax ", version, ", using ", kind,
           cited.empty() ? "" : " (" + join(cited, "; ") + ')', ". ", framing_of(model.input), ' ',
           describe_stages(model, record.recipe.model), sampling_of(record.video),
           " The output of ", listed(layers), " was kept for ",
           counted(file->rows(), record.video.average ? "interval" : "image"), '.');
  return methods;
}

}  // namespace hmax
