#include "draw/channel_tags.h"

#include <algorithm>
#include <array>
#include <iomanip>

#include "core/message.h"

namespace hmax {
namespace {

using Tags = std::vector<ChannelTag>;

constexpr Colour kRed{215, 40, 50};
constexpr Colour kGreen{20, 150, 70};
constexpr Colour kBlue{35, 90, 220};
/// In the order of kOpponentNames.
constexpr std::array<Colour, kOpponentNames.size()> kOpponentInks{
    {kRed, {225, 70, 150}, {220, 170, 0}, {150, 155, 165}, kGreen, {0, 170, 190}, kBlue, kInk}};

Tags colour_tags() {
  return {{{}, "red", kRed}, {{}, "green", kGreen}, {{}, "blue", kBlue}};
}

Tags of_filter(const Filter& filter, const Tags& input) {
  if (!filter.gabor) return {};
  Tags own;
  for (std::size_t s = filter.filters_are_channels() ? filter.gabor->size.size() : 1; s > 0; --s)
    std::ranges::copy(gabor_tags(*filter.gabor), std::back_inserter(own));
  if (filter.channels == ChannelUse::together) return own;
  Tags tags;
  for (std::size_t c = 0; c < input.size(); ++c) {
    for (std::size_t f = 0; f < own.size(); ++f) {
      if (filter.channels == ChannelUse::matched && f != c * own.size() / input.size()) continue;
      tags.push_back(
          {own[f].angle, input[c].name.empty() ? own[f].name : input[c].name, input[c].ink});
    }
  }
  return tags;
}

/// A group has the angle that its channels share, and the colour of the first.
Tags of_energy(ChannelGroups groups, const Tags& input) {
  const auto depth = static_cast<int>(input.size());
  Tags tags;
  for (int g = 0; groups.size_in(depth) > 0 && g < groups.count_in(depth); ++g) {
    const int first = groups.first_of(g, depth);
    if (first + (groups.size_in(depth) - 1) * groups.stride >= depth) return {};
    ChannelTag& tag = tags.emplace_back(input[first]);
    for (int i = 1; i < groups.size_in(depth); ++i) {
      if (input[first + i * groups.stride].angle != tag.angle || !tag.angle) return {};
    }
    if (tag.name.starts_with("phase")) tag.name.clear();
    if (tag.name == "white" && groups.size_in(depth) > 1) tag = {tag.angle, "white-black"};
  }
  return tags;
}

Tags tags_of(const Model& model, int stage) {
  if (stage == kInputStage) return model.input.colour == ColourSpace::rgb ? colour_tags() : Tags(1);
  Tags input;
  for (const int earlier : model.inputs_of(stage)) {
    const Tags part = tags_of(model, earlier);
    input.insert(input.end(), part.begin(), part.end());
  }
  const Stage& own = model.stages[stage];
  if (const auto* energy = std::get_if<Energy>(&own.operation))
    return of_energy(energy->groups, input);
  if (const auto* fourier = std::get_if<Fourier>(&own.operation))
    return gabor_tags({.orientations = fourier->orientations});
  if (const auto* wavelets = std::get_if<Wavelets>(&own.operation))
    return gabor_tags({.orientations = wavelets->orientations});
  return own.filter() != nullptr ? of_filter(*own.filter(), input) : input;
}

}  // namespace

std::string ChannelTag::caption() const {
  if (!angle) return name;
  return text(std::setprecision(4), *angle, " deg", name.empty() ? "" : ", ", name);
}

Tags channel_tags(const Model& model, int stage, int depth) {
  Tags tags = tags_of(model, stage);
  const auto is_blank = [](const ChannelTag& tag) { return tag.caption().empty(); };
  return std::ssize(tags) == depth && std::ranges::none_of(tags, is_blank) ? tags : Tags();
}

bool have_angles(const Tags& tags) {
  return !tags.empty() &&
         std::ranges::all_of(tags, [](const ChannelTag& tag) { return tag.angle.has_value(); });
}

bool are_colours(const Tags& tags) {
  return std::ranges::equal(tags, colour_tags(), {}, &ChannelTag::caption, &ChannelTag::caption);
}

Tags gabor_tags(const Gabor& gabor) {
  Tags tags;
  for (const double angle : gabor.orientations) {
    for (const double phase : gabor.phase) {
      if (!gabor.opponent)
        tags.push_back({angle, gabor.phase.size() > 1 ? text("phase ", phase) : ""});
      for (std::size_t c = 0; gabor.opponent && c < kOpponentNames.size(); ++c)
        tags.push_back({angle, kOpponentNames.at(c), kOpponentInks.at(c)});
    }
  }
  return tags;
}

}  // namespace hmax
