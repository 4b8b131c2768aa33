#include "draw/layer_sheet.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iomanip>

#include "core/message.h"
#include "draw/filter_sheet.h"
#include "draw/match_panel.h"

namespace hmax {
namespace {

constexpr int kMargin = 32;
constexpr int kWidth = 1536;  ///< Between the margins.
constexpr int kGap = 8;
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
Shading shading_of(const std::vector<Planes>& channels, const Layer& layer, Palette palette) {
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
  if (palette == Palette::grey) return {palette, 0, std::max(most, 1.F)};
  const auto top = all.end() - 1 - static_cast<std::ptrdiff_t>(kSaturatedShare * all.size());
  std::nth_element(all.begin(), top, all.end());
  const float high = *top > least ? *top : most;
  const float low = std::abs(least) < 0.05F * high ? 0 : least;
  return layer.best == Best::largest ? Shading{palette, low, high} : Shading{palette, high, low};
}

/// All bands side by side, to one scale.
Section band_strip(Planes planes, Shading shading) {
  Extent2 whole;
  for (const Extent2 extent : planes.extents) {
    whole = {std::max(whole.height, extent.height), whole.width + extent.width};
  }
  const int gaps = std::min(kGap * static_cast<int>(planes.extents.size() - 1), kWidth / 4);
  const Extent2 strip = fitted(whole, {360, kWidth - gaps});
  const double zoom = 1.0 * strip.width / whole.width;
  return {.height = strip.height,
          .draw = [=, planes = std::move(planes)](Canvas& canvas, Offset2 corner) {
            for (std::size_t band = 0; band < planes.extents.size(); ++band) {
              const Extent2 size{static_cast<int>(zoom * planes.extents[band].height),
                                 static_cast<int>(std::lround(zoom * planes.extents[band].width))};
              canvas.shade(Window2::at(corner + Offset2{strip.height - size.height, 0}, size),
                           planes.view(band), shading);
              corner.x += size.width + gaps / std::max<int>(planes.extents.size() - 1, 1);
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
                        const std::vector<double>& angles) {
  const Offset2 start = corner + Offset2{kChannelTitleHeight / 2 - 2, 0};
  if (angles.empty()) {
    canvas.write(start, text("channel ", channel), {20});
    return;
  }
  draw_bar(canvas, {1.0 * start.y, start.x + 11.0}, angles[channel], 17, 3.5, kInk);
  canvas.write(start + Offset2{0, 30}, text(std::setprecision(4), angles[channel], " deg"), {20});
}

Section channel_grid(std::vector<Planes> channels, Shading shading, std::vector<double> angles) {
  const auto count = static_cast<int>(channels.size());
  const int columns = std::clamp(count, 4, 6);
  const int pitch = (kWidth + 2 * kGap) / columns;
  const std::vector<Window2> windows = place_bands(channels[0].extents, pitch - 2 * kGap);
  int row_pitch = 0;
  for (const Window2& window : windows) {
    row_pitch = std::max(row_pitch, kChannelTitleHeight + window.rows.end + kGap);
  }
  return {.height = divide_up(count, columns) * row_pitch - kGap,
          .draw = [=, channels = std::move(channels), angles = std::move(angles)](Canvas& canvas,
                                                                                  Offset2 corner) {
            for (int d = 0; d < count; ++d) {
              const Offset2 cell = corner + Offset2{d / columns * row_pitch, d % columns * pitch};
              draw_channel_title(canvas, cell, d, angles);
              for (std::size_t band = 0; band < windows.size(); ++band) {
                canvas.shade(windows[band] + (cell + Offset2{kChannelTitleHeight, 0}),
                             channels[d].view(band), shading);
              }
            }
          }};
}

Section layer_section(const Trace& trace, int stage, int place) {
  const Layer& layer = trace.plan.exported(place);
  std::vector<Planes> channels =
      split_channels(layer, trace.row.subspan(trace.plan.row_offset(place), layer.export_size()));
  const std::vector<Extent2> extents = channels[0].extents;
  if (extents.empty()) return {layer.name, "the image is too small for this layer"};

  const auto& operation = trace.model.stages[stage].operation;
  const bool pixels = std::holds_alternative<Pyramid>(operation) && layer.depth == 1;
  const Shading shading = shading_of(channels, layer, pixels ? Palette::grey : Palette::inferno);
  Section section = channels.size() == 1
                        ? band_strip(std::move(channels[0]), shading)
                        : channel_grid(std::move(channels), shading,
                                       channel_angles(trace.model, stage, layer.depth));
  section.name = layer.name;
  const char* kind = trace.model.stages[stage].filter() ? "filter responses" : "pooled responses";
  section.description = text(pixels ? "image pyramid" : kind, ", ", extents.size(),
                             extents.size() == 1 ? " band of " : " bands from ", extents[0]);
  if (extents.size() > 1) section.description += text(" to ", extents.back());
  if (layer.depth > kMostChannels)
    section.description += text("; best of ", layer.depth, " channels");
  if (!pixels) {
    section.description +=
        text(std::setprecision(2), "; black is ", shading.low, ", yellow is ", shading.high);
  }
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
  std::vector<int> stages;
  for (int s = 0; s < std::ssize(model.stages); ++s) {
    const auto filters = std::ranges::count_if(model.needed_for({&s, 1}), [&](int needed) {
      return model.stages[needed].filter() != nullptr;
    });
    const bool last = s + 1 == std::ssize(model.stages);
    if (filters < 2 || (last && std::holds_alternative<GlobalPool>(model.stages[s].operation)))
      stages.push_back(s);
  }
  return stages;
}

double layer_sheet_bytes(const Plan& plan) {
  std::int64_t largest = plan.pixels.size();
  for (const int layer : plan.exports)
    largest = std::max(largest, plan.layers[layer].export_size());
  // The planes of all layers, and the values of one as its scale is chosen.
  return 4.0 * static_cast<double>(plan.row_size() + largest);
}

void draw_layer_sheet(const Trace& trace, const std::string& title, const std::string& subtitle,
                      const std::filesystem::path& path) {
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

  Canvas canvas({height + kGap, kWidth + 2 * kMargin});
  canvas.heading(kMargin, title, subtitle);
  int top = Canvas::kHeadingHeight;
  for (const Section& section : sections) {
    canvas.fill(Window2::at({top - 4, kMargin}, {1, kWidth}), mix(kPaper, kFaintInk, 0.4));
    canvas.write({top + 24, kMargin}, section.name, {32});
    canvas.write({top + 27, kMargin + text_width(section.name, 32) + 2 * kGap}, section.description,
                 {22, kFaintInk});
    if (section.draw) section.draw(canvas, {top + kSectionTitleHeight, kMargin});
    top += kSectionTitleHeight + section.height + kSectionGap;
  }
  canvas.save_png(path);
}

}  // namespace hmax
