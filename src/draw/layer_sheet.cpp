#include "draw/layer_sheet.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iomanip>

#include "core/message.h"
#include "draw/channel_tags.h"
#include "draw/filter_sheet.h"
#include "draw/match_panel.h"

namespace hmax {
namespace {

constexpr int kLayerMargin = 32;
constexpr int kWidth = 1536;  ///< Between the margins.
constexpr int kBandGap = 8;
constexpr int kSectionTitleHeight = 52;
constexpr int kSectionGap = 20;
constexpr int kChannelTitleHeight = 32;
constexpr int kMatchPanelHeight = 544;
/// A deeper layer is drawn as the best of its channels.
constexpr int kMostChannels = 24;

/// A part of the sheet, which is drawn once all heights are known.
struct Section {
  std::string name;
  std::string description;
  int height = 0;
  std::function<void(Canvas&, Offset2)> draw;
};

/// The bands of one channel.
struct Planes {
  std::vector<std::vector<float>> values;
  std::vector<Extent2> extents;

  HostView<const float> view(std::size_t band) const {
    return HostView<const float>::dense(values[band].data(),
                                        {1, extents[band].height, extents[band].width});
  }
};

/// One entry a channel, or a single one with the best of all channels.
std::vector<Planes> split_channels(const Layer& layer, std::span<const float> values) {
  std::vector<Planes> channels(layer.depth <= kMostChannels ? layer.depth : 1);
  for (const Band& band : layer.bands) {
    const Extent2 extent = band.extent().plane();
    for (int d = 0; d < layer.depth && !extent.empty(); ++d) {
      const std::span<const float> plane = values.first(extent.size());
      values = values.subspan(plane.size());
      if (d < std::ssize(channels)) {
        channels[d].values.emplace_back(plane.begin(), plane.end());
        channels[d].extents.push_back(extent);
        continue;
      }
      std::vector<float>& best = channels[0].values.back();
      std::ranges::transform(best, plane, best.begin(), [&](float a, float b) {
        // Among distances, 0 marks a unit that is unknown.
        if (layer.best == Best::largest || a == 0 || b == 0) return std::max(a, b);
        return std::min(a, b);
      });
    }
  }
  return channels;
}

/// One scale for a whole layer, on which a good match is bright. Responses have long tails, so
/// the largest few saturate.
Shading shading_of(const std::vector<Planes>& channels, const Layer& layer) {
  const Palette palette = Palette::inferno;
  constexpr double kSaturatedShare = 0.005;
  std::vector<float> all;
  all.reserve(layer.export_size() / layer.depth * channels.size());
  for (const Planes& planes : channels) {
    for (const std::vector<float>& plane : planes.values)
      all.insert(all.end(), plane.begin(), plane.end());
  }
  // The best of many channels is 0 only where a unit is unknown.
  if (layer.depth > kMostChannels) std::erase(all, 0.F);
  if (all.empty()) return {palette};
  const auto [least, most] = std::ranges::minmax(all);
  const auto top = all.end() - 1 - static_cast<std::ptrdiff_t>(kSaturatedShare * all.size());
  std::nth_element(all.begin(), top, all.end());
  const float high = *top > least ? *top : most;
  const float low = std::abs(least) < 0.05F * high ? 0 : least;
  return layer.best == Best::largest ? Shading{palette, low, high} : Shading{palette, high, low};
}

using DrawBand = std::function<void(Canvas&, Window2, std::size_t band)>;

/// All bands side by side, to one scale.
Section band_strip(const std::vector<Extent2>& extents, DrawBand draw_band) {
  Extent2 whole;
  for (const Extent2 extent : extents) {
    whole = {std::max(whole.height, extent.height), whole.width + extent.width};
  }
  const int gaps = std::min(kBandGap * static_cast<int>(extents.size() - 1), kWidth / 4);
  const Extent2 strip = fitted(whole, {360, kWidth - gaps});
  const double zoom = 1.0 * strip.width / whole.width;
  return {.height = strip.height,
          .draw = [=, draw_band = std::move(draw_band)](Canvas& canvas, Offset2 corner) {
            for (std::size_t band = 0; band < extents.size(); ++band) {
              const Extent2 size{static_cast<int>(zoom * extents[band].height),
                                 static_cast<int>(std::lround(zoom * extents[band].width))};
              draw_band(canvas, Window2::at(corner + Offset2{strip.height - size.height, 0}, size),
                        band);
              corner.x += size.width + gaps / std::max<int>(extents.size() - 1, 1);
            }
          }};
}

/// Where the bands of a channel go: the first large, and the others in rows below it.
std::vector<Window2> place_bands(const std::vector<Extent2>& extents, int width) {
  constexpr int kSmallGap = 3;
  const Extent2 first = fitted(extents[0], {width * 3 / 2, width});
  std::vector<Window2> windows{Window2::at({}, first)};
  const int others = static_cast<int>(extents.size()) - 1;
  if (others == 0) return windows;
  const int across = std::max(divide_up(others, divide_up(others, 8)), 3);
  const int pitch = std::max((first.width + kSmallGap) / across, 2 * kSmallGap);
  const Extent2 small = fitted(extents[0], {first.height, pitch - kSmallGap});
  for (int i = 0; i < others; ++i) {
    windows.push_back(Window2::at(
        {first.height + kSmallGap + i / across * (small.height + kSmallGap), i % across * pitch},
        fitted(extents[i + 1], small)));
  }
  return windows;
}

void draw_channel_title(Canvas& canvas, Offset2 corner, int channel,
                        const std::vector<ChannelTag>& tags) {
  Offset2 start = corner + Offset2{kChannelTitleHeight / 2 - 2, 0};
  if (tags.empty()) return canvas.write(start, text("channel ", channel), {20});
  const ChannelTag& tag = tags[channel];
  if (tag.angle) {
    draw_bar(canvas, {1.0 * start.y, start.x + 11.0}, *tag.angle, 17, 3.5, tag.ink);
    start.x += 30;
  }
  canvas.write(start, tag.caption(), {20});
}

Section channel_grid(std::vector<Planes> channels, Shading shading, std::vector<ChannelTag> tags) {
  const auto count = static_cast<int>(channels.size());
  const int columns = std::clamp(count, 4, 6);
  const int pitch = (kWidth + 2 * kBandGap) / columns;
  const std::vector<Window2> windows = place_bands(channels[0].extents, pitch - 2 * kBandGap);
  int row_pitch = 0;
  for (const Window2& window : windows) {
    row_pitch = std::max(row_pitch, kChannelTitleHeight + window.rows.end + kBandGap);
  }
  return {.height = divide_up(count, columns) * row_pitch - kBandGap,
          .draw = [=, channels = std::move(channels), tags = std::move(tags)](Canvas& canvas,
                                                                              Offset2 corner) {
            for (int d = 0; d < count; ++d) {
              const Offset2 cell = corner + Offset2{d / columns * row_pitch, d % columns * pitch};
              draw_channel_title(canvas, cell, d, tags);
              for (std::size_t band = 0; band < windows.size(); ++band) {
                canvas.shade(windows[band] + (cell + Offset2{kChannelTitleHeight, 0}),
                             channels[d].view(band), shading);
              }
            }
          }};
}

std::string describe_bands(const char* kind, const std::vector<Extent2>& extents) {
  if (extents.size() == 1) return text(kind, ", 1 band of ", extents[0]);
  return text(kind, ", ", extents.size(), " bands from ", extents[0], " to ", extents.back());
}

/// Black and white are where the stage's gain and offset put them.
Section pyramid_section(const Layer& layer, std::span<const float> values, const Activation& how) {
  std::vector<Extent2> extents;
  std::vector<const float*> starts;
  for (int b = 0; b < std::ssize(layer.bands); ++b) {
    if (layer.bands[b].extent().empty()) continue;
    extents.push_back(layer.bands[b].extent().plane());
    starts.push_back(values.data() + layer.export_offset(b));
  }
  const auto black = static_cast<float>(how.offset);
  const float white = std::max(std::ranges::max(values), static_cast<float>(how.gain + how.offset));
  Section section = band_strip(
      extents, [=, depth = layer.depth](Canvas& canvas, Window2 window, std::size_t band) {
        canvas.paint(window, starts[band], {depth, extents[band].height, extents[band].width},
                     black, white);
      });
  section.name = layer.name;
  section.description = describe_bands("image pyramid", extents);
  return section;
}

const char* kind_of(const Stage& stage) {
  if (stage.filter() != nullptr) return "filter responses";
  const auto& how = stage.operation;
  if (std::holds_alternative<LocalPool>(how) || std::holds_alternative<GlobalPool>(how))
    return "pooled responses";
  if (std::holds_alternative<Join>(how)) return "joined responses";
  if (std::holds_alternative<LocalContrast>(how)) return "local contrast";
  return std::holds_alternative<Flatten>(how) ? "values in a row" : "energies";
}

Section layer_section(const Trace& trace, int index, int place) {
  const Layer& layer = trace.plan.exported(place);
  const Stage& stage = trace.model.stages[index];
  const auto values = trace.row.subspan(trace.plan.row_offset(place), layer.export_size());
  if (values.empty()) return {layer.name, "the image is too small for this layer"};
  if (std::holds_alternative<Pyramid>(stage.operation))
    return pyramid_section(layer, values, stage.activation);

  std::vector<Planes> channels = split_channels(layer, values);
  const std::vector<Extent2> extents = channels[0].extents;
  const Shading shading = shading_of(channels, layer);
  Section section;
  if (channels.size() == 1) {
    section = band_strip(extents, [=, planes = std::move(channels[0])](
                                      Canvas& canvas, Window2 window, std::size_t band) {
      canvas.shade(window, planes.view(band), shading);
    });
  } else {
    section =
        channel_grid(std::move(channels), shading, channel_tags(trace.model, index, layer.depth));
  }
  section.name = layer.name;
  section.description = describe_bands(kind_of(stage), extents);
  if (layer.depth > kMostChannels)
    section.description += text("; best of ", layer.depth, " channels");
  section.description +=
      text(std::setprecision(2), "; black is ", shading.low, ", yellow is ", shading.high);
  return section;
}

Section match_section(const Trace& trace, const std::string& name) {
  return {name, "strong prototypes of each size that match well, at distinct places",
          kMatchPanelHeight, [&trace](Canvas& canvas, Offset2 corner) {
            draw_match_panel(canvas, Window2::at(corner, {kMatchPanelHeight, kWidth}), trace);
          }};
}

}  // namespace

std::vector<int> default_sheet_stages(const Model& model) {
  int last = static_cast<int>(model.stages.size()) - 1;
  if (std::holds_alternative<Join>(model.stages[last].operation)) {
    for (const int joined : model.inputs_of(last)) {
      if (joined != kInputStage && model.stages[joined].finds_matches()) last = joined;
    }
  }
  const std::vector<int> prototypes = prototype_stages(model);
  std::vector<int> stages;
  for (int s = 0; s <= last; ++s) {
    const std::vector<int> needed = model.needed_for({&s, 1});
    if (std::holds_alternative<Flatten>(model.stages[s].operation)) continue;
    const bool is_early = std::ranges::find_first_of(needed, prototypes) == needed.end();
    if (is_early || (s == last && std::holds_alternative<GlobalPool>(model.stages[s].operation)))
      stages.push_back(s);
  }
  if (stages.empty()) stages.push_back(last);
  return stages;
}

double layer_sheet_bytes(const Plan& plan) {
  std::int64_t largest = plan.pixels.size();
  for (const int layer : plan.exports)
    largest = std::max(largest, plan.layers[layer].export_size());
  // The planes of all layers, and the values of one as its scale is chosen.
  return 4.0 * static_cast<double>(plan.row_size() + largest);
}

Png draw_layer_sheet(const Trace& trace, const std::string& title, const std::string& subtitle) {
  const Plan& plan = trace.plan;
  std::vector<Section> sections;
  int height = Canvas::kHeadingHeight;
  for (int stage = 0; stage < std::ssize(plan.stage_layers); ++stage) {
    const auto found = std::ranges::find(plan.exports, plan.stage_layers[stage]);
    if (found == plan.exports.end()) continue;
    const bool matched = !trace.matches.empty() && stage + 1 == std::ssize(plan.stage_layers);
    sections.push_back(
        matched ? match_section(trace, trace.model.stages[stage].name)
                : layer_section(trace, stage, static_cast<int>(found - plan.exports.begin())));
    height += kSectionTitleHeight + sections.back().height + kSectionGap;
  }

  Canvas canvas({height + kBandGap, kWidth + 2 * kLayerMargin});
  canvas.heading(kLayerMargin, title, subtitle);
  int top = Canvas::kHeadingHeight;
  for (const Section& section : sections) {
    canvas.fill(Window2::at({top - 4, kLayerMargin}, {1, kWidth}), mix(kPaper, kFaintInk, 0.4));
    canvas.write({top + 24, kLayerMargin}, section.name, {32});
    canvas.write({top + 27, kLayerMargin + text_width(section.name, 32) + 2 * kBandGap},
                 section.description, {22, kFaintInk});
    if (section.draw) section.draw(canvas, {top + kSectionTitleHeight, kLayerMargin});
    top += kSectionTitleHeight + section.height + kSectionGap;
  }
  return canvas.to_png();
}

}  // namespace hmax
