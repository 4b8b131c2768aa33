#include "detection/find_boxes.h"

#include <algorithm>
#include <cmath>

#include "detection/level_source.h"
#include "detection/suppression.h"
#include "detection/window_scores.h"

namespace hmax {
namespace {

constexpr int kScalesPerOctave = 6;

/// Gathers the levels of one image after another, as the engine delivers them.
class Gatherer final : public Observer {
 public:
  Gatherer(const ImageSource& images, const DetectionSettings& settings, Observer& observer)
      : found{std::vector<std::vector<Box>>(images.count())},
        images_(images),
        settings_(settings),
        levels_(std::ssize(settings.scales())),
        observer_(observer) {}

  void add(std::int64_t image, const Sliding& sliding, const Level& level,
           std::span<const float> scores) {
    current_.image = image;
    current_.was_searched = current_.was_searched || !scores.empty();
    for (int i = 0; i < std::ssize(scores); ++i) {
      if (!std::isfinite(scores[i])) throw ImageError("its scores overflow float32");
      if (scores[i] < settings_.threshold) continue;
      const int columns = level.windows.width;
      current_.boxes.emplace_back(box_of(sliding, level, {i / columns, i % columns})).score =
          scores[i];
    }
  }

  void refused(const Refusal& level) override {
    if (!current_.refusal) current_.refusal = {level.index / levels_, level.name, level.cause};
  }
  void advance() override {
    if (++current_.levels == levels_) finish(std::exchange(current_, {}));
  }
  void doubted(const std::string& name, const Doubt& doubt) override {
    observer_.doubted(name, doubt);
  }
  bool cancelled() const override { return observer_.cancelled(); }

  FoundBoxes found;

 private:
  struct Search {
    std::int64_t image = 0;
    std::int64_t levels = 0;
    bool was_searched = false;
    std::vector<Box> boxes;
    std::optional<Refusal> refusal;
  };

  void finish(Search search) {
    if (search.refusal) {
      observer_.refused(found.refused.emplace_back(*search.refusal));
    } else if (search.was_searched) {
      found.boxes[search.image] = suppress_overlaps(std::move(search.boxes), settings_.overlap);
    } else {
      observer_.doubted(images_.name(search.image),
                        {"it is too small for a box at any of the scales, so it has none"});
    }
    observer_.advance();
  }

  const ImageSource& images_;
  const DetectionSettings& settings_;
  std::int64_t levels_;
  Observer& observer_;
  Search current_;
};

}  // namespace

std::vector<double> DetectionSettings::scales() const {
  const double ratio = greatest_scale / least_scale;
  const auto steps = static_cast<int>(std::ceil(kScalesPerOctave * std::log2(ratio) - 1e-9));
  std::vector all{least_scale};
  for (int k = 1; k <= steps; ++k) all.push_back(least_scale * std::pow(ratio, 1.0 * k / steps));
  return all;
}

FoundBoxes find_boxes(Engine& engine, const Sliding& sliding, ImageSource& images,
                      const DetectionSettings& settings, Observer& observer) {
  const std::vector<double> scales = settings.scales();
  LevelSource levels(images, sliding, scales);
  Gatherer gatherer(images, settings, observer);
  const auto score = [&](std::int64_t index, Outcome&& outcome) {
    const Level level = levels.level(index);
    gatherer.add(levels.image_of(index), sliding, level,
                 window_scores(outcome.plan->exported(0), outcome.row, level.windows));
  };
  engine.run(levels, all_indices(levels), score, gatherer);
  std::ranges::sort(gatherer.found.refused, {}, &Refusal::index);
  return std::move(gatherer.found);
}

}  // namespace hmax
