// Writes a program from each factorization, and keeps the one that should be quickest.
#include "cpu/line_program.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "cpu/factorizations.h"
#include "cpu/scratch.h"

namespace hmax::cpu {
namespace {

using Sums = std::vector<LineSums>;

/// Cycles for one vector, on a core that makes nearly two loads, two multiplications and one store
/// in each. Shifted loads often span two cache lines.
double cost_of_pair(double loads, int count) {
  return std::max(loads, count / 2.0) + count / 8.0;
}

double cost_of(const SumsDown& sums) {
  double cost = 1;
  for (const SumsDown::Row& row : sums.rows)
    cost += cost_of_pair(1.25, sums.count) + kMostSums - std::ranges::count(row.stores, kNoLine);
  return cost;
}

double cost_of(const SumsAcross& sums) {
  return 2 + sums.count + static_cast<double>(sums.taps.size()) * cost_of_pair(1.75, sums.count);
}

double cost_of(const Sums& all) {
  double cost = 0;
  for (const LineSums& sums : all)
    cost += std::visit([](const auto& some) { return cost_of(some); }, sums);
  return cost;
}

/// A middle row or column is added to itself.
double share_of(int i, int side) {
  return i == 0 && side % 2 == 1 ? 0.5 : 1;
}

/// The sums for one channel of the input. Lines from `first_free` on are its own to use.
class Writer {
 public:
  Writer(const FoldedFilters& filters, int channel, int pitch, int first_free)
      : filters_(&filters), channel_(channel), pitch_(pitch), lines_(first_free) {}

  const Sums& sums() const { return sums_; }
  int lines() const { return lines_; }

  /// Makes the parts at `indices`, which are all even or all odd down the rows, from the
  /// factorization of what is left of them without their `constants`.
  void add_parts(std::span<const int> indices, Factorization factors,
                 std::span<const double> constants) {
    const bool odd_down = filters_->parts[indices.front()].odd_down;
    std::vector<Profile> profiles(factors.profiles.size());
    for (const Factorization::Term& term : factors.terms) {
      Profile& profile = profiles[term.profile];
      if (profile.lines.empty()) profile.weights = std::move(factors.profiles[term.profile]);
      if (!profile.lines.contains(term.length)) profile.lines[term.length] = new_line();
    }
    std::optional<int> columns;
    if (std::ranges::any_of(constants, [](double constant) { return constant != 0; }))
      profiles.push_back(flat_profile(columns.emplace(new_line())));
    sum_down(profiles, odd_down ? Pairing::subtract : Pairing::add);

    std::map<int, Taps> parts;
    for (const auto& [part, column, profile, length, weight] : factors.terms) {
      const int line = profiles[profile].lines.at(length);
      const int side = filters_->shape.width;
      parts[indices[part]][{line + (side - 1) / 2 - column, line + side / 2 + column}] = weight;
    }
    if (columns) {
      const int box = sum_box(*columns, new_line());
      for (std::size_t p = 0; p < indices.size(); ++p) {
        if (constants[p] != 0) parts[indices[p]][{box, box}] = constants[p] / 2;
      }
    }
    for (const bool odd_across : {false, true}) {
      std::vector<int> alike(indices.begin(), indices.end());
      std::erase_if(alike,
                    [&](int part) { return filters_->parts[part].odd_across != odd_across; });
      const int tiles = divide_up(static_cast<int>(alike.size()), kMostSums);
      for (std::size_t t = 0; t < static_cast<std::size_t>(tiles); ++t) {
        const std::span tile(alike.begin() + alike.size() * t / tiles,
                             alike.begin() + alike.size() * (t + 1) / tiles);
        sum_across(tile, parts, odd_across ? Pairing::subtract : Pairing::add);
      }
    }
  }

  void add_energy(int line) {
    const int columns = new_line();
    sum_down({flat_profile(columns)}, Pairing::squares);
    sum_box(columns, line * pitch_);
  }

 private:
  struct Profile {
    std::vector<double> weights;
    std::map<int, int> lines;  ///< By the length at which they are stored.
  };
  using Places = std::array<int, 2>;
  using Taps = std::map<Places, double>;

  int new_line() { return lines_++ * pitch_; }

  Profile flat_profile(int line) const {
    return {std::vector<double>(filters_->quarter.height, 1), {{filters_->quarter.height, line}}};
  }

  SumsDown down_together(std::span<const Profile* const> profiles, Pairing pairing) const {
    SumsDown sums{pairing, static_cast<int>(profiles.size()), channel_};
    for (int k = 0; k < sums.count; ++k) {
      const auto& [weights, lines] = *profiles[k];
      const int length = lines.rbegin()->first;
      sums.rows.resize(std::max<std::size_t>(sums.rows.size(), length));
      for (int r = 0; r < length; ++r)
        sums.rows[r].weights[k] =
            static_cast<float>(weights[r] * share_of(r, filters_->shape.height));
      for (const auto& [rows, line] : lines) sums.rows[rows - 1].stores[k] = line;
    }
    const auto first = std::ranges::find_if(sums.rows, [](const SumsDown::Row& row) {
      return row.weights != SumsDown::Row().weights || row.stores != kNoLines;
    });
    sums.first_row = static_cast<int>(first - sums.rows.begin());
    sums.rows.erase(sums.rows.begin(), first);
    return sums;
  }

  /// Profiles share a sum where that saves loads.
  void sum_down(const std::vector<Profile>& profiles, Pairing pairing) {
    std::vector<const Profile*> tile;
    for (const Profile& profile : profiles) {
      if (profile.lines.empty()) continue;
      tile.push_back(&profile);
      SumsDown alone = down_together(std::span(tile).last(1), pairing);
      if (tile.size() > 1 && tile.size() <= kMostSums) {
        SumsDown together = down_together(tile, pairing);
        if (cost_of(together) < cost_of(std::get<SumsDown>(sums_.back())) + cost_of(alone)) {
          sums_.back() = std::move(together);
          continue;
        }
      }
      tile = {&profile};
      sums_.emplace_back(std::move(alone));
    }
  }

  /// The parts of a tile share their loads: either all in one sum, or in a sum for each set of them
  /// that have taps in common.
  void sum_across(std::span<const int> tile, std::map<int, Taps>& parts, Pairing pairing) {
    using Sets = std::map<std::vector<int>, std::vector<Places>>;
    std::map<Places, std::vector<int>> users;
    for (const int part : tile) {
      for (const auto& [places, weight] : parts[part]) users[places].push_back(part);
    }
    Sets whole;
    Sets apart;
    for (const auto& [places, set] : users) {
      whole[{tile.begin(), tile.end()}].push_back(places);
      apart[set].push_back(places);
    }
    const auto write = [&](const Sets& sets) {
      Sums all;
      std::set<int> begun;
      for (const auto& [set, taps] : sets) {
        SumsAcross sums{pairing, static_cast<int>(set.size())};
        for (const Places& places : taps) sums.taps.push_back({places});
        for (int k = 0; k < sums.count; ++k) {
          sums.stores[k] = set[k] * pitch_;
          if (!begun.insert(set[k]).second) sums.starts[k] = sums.stores[k];
          for (SumsAcross::Tap& tap : sums.taps)
            tap.weights[k] = static_cast<float>(parts[set[k]][tap.places]);
        }
        all.emplace_back(std::move(sums));
      }
      return all;
    };
    const std::array ways{write(whole), write(apart)};
    const Sums& best = ways[cost_of(ways[1]) < cost_of(ways[0]) ? 1 : 0];
    sums_.insert(sums_.end(), best.begin(), best.end());
  }

  /// The plain sum of what lies at these places.
  void sum_places(const std::vector<int>& places, int overhang, int target) {
    SumsAcross sum{.overhang = overhang};
    sum.stores[0] = target;
    for (std::size_t i = 0; i < places.size(); i += 2) {
      const bool is_last = i + 1 == places.size();
      sum.taps.push_back({{places[i], places[is_last ? i : i + 1]}, {is_last ? 0.5F : 1}});
    }
    sums_.emplace_back(std::move(sum));
  }

  /// Sums a line over each window's width: a wide one in runs, which neighbouring windows share.
  int sum_box(int line, int target) {
    constexpr int kLeastForRuns = 16;
    const int side = filters_->shape.width;
    std::vector<int> places;
    int x = 0;
    if (side >= kLeastForRuns) {
      const int run = static_cast<int>(std::sqrt(side)) / 2 * 2;
      const int runs = new_line();
      for (int i = 0; i < run; ++i) places.push_back(line + i);
      sum_places(places, side - run, runs);
      for (places.clear(); x + run <= side; x += run) places.push_back(runs + x);
    }
    for (; x < side; ++x) places.push_back(line + x);
    sum_places(places, 0, target);
    return target;
  }

  const FoldedFilters* filters_;
  int channel_;
  int pitch_;
  int lines_;
  Sums sums_;
};

/// The part without `constant` in every cell of the filter, and with a whole middle row.
Quarter quarter_of(const FoldedFilters& filters, const FoldedFilters::Part& part, double constant) {
  const auto [height, width] = filters.quarter;
  Quarter quarter(width, std::vector<double>(height));
  for (int c = 0; c < width; ++c) {
    for (int r = 0; r < height; ++r) {
      const double share = share_of(r, filters.shape.height);
      quarter[c][r] = part.weights[(height - 1 - r) * width + width - 1 - c] / share -
                      constant * share_of(c, filters.shape.width);
    }
  }
  return quarter;
}

/// A filter that is cut to a disc and then centred has one value all around the disc. Taking that
/// off empties the corners, for the price of a plain sum over the window.
double corner_of(const FoldedFilters& filters, const FoldedFilters::Part& part) {
  const bool has_corner = filters.quarter.height > 1 && filters.quarter.width > 1;
  return has_corner && !part.odd_down && !part.odd_across ? part.weights.front() : 0;
}

Writer cheapest(const FoldedFilters& filters, std::span<const int> indices, const Writer& blank) {
  std::optional<Writer> best;
  for (const bool empties_corners : {false, true}) {
    std::vector<double> constants;
    std::vector<Quarter> quarters;
    for (const int index : indices) {
      constants.push_back(empties_corners ? corner_of(filters, filters.parts[index]) : 0);
      quarters.push_back(quarter_of(filters, filters.parts[index], constants.back()));
    }
    for (const auto factorize : {by_cells, by_rank, by_chords}) {
      Writer writer = blank;
      writer.add_parts(indices, factorize(quarters), constants);
      if (!best || cost_of(writer.sums()) < cost_of(best->sums())) best = std::move(writer);
    }
  }
  return *best;
}

}  // namespace

LineProgram::LineProgram(const FoldedFilters& folded)
    : shape(folded.shape),
      response(folded.response),
      pitch(static_cast<int>(padded_pitch(kMostColumns + folded.shape.width))),
      filters(folded.filters) {
  const int parts = static_cast<int>(folded.parts.size());
  const int results = parts + (is_normalized(response.kind) ? folded.depth : 0);
  const auto append = [&](const Writer& writer) {
    sums.insert(sums.end(), writer.sums().begin(), writer.sums().end());
    lines = std::max(lines, writer.lines());
  };
  for (int channel = 0; channel < folded.depth; ++channel) {
    Writer writer(folded, channel, pitch, results);
    for (const bool odd_down : {false, true}) {
      std::vector<int> indices;
      for (int p = 0; p < parts; ++p) {
        if (folded.parts[p].channel == channel && folded.parts[p].odd_down == odd_down)
          indices.push_back(p);
      }
      if (!indices.empty()) append(cheapest(folded, indices, writer));
    }
    if (!is_normalized(response.kind)) continue;
    writer.add_energy(energy.emplace_back(FoldedFilters::Term{parts + channel}).part);
    append(writer);
  }
}

}  // namespace hmax::cpu
