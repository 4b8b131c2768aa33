#include "extraction/averaging.h"

#include <algorithm>

namespace hmax {
namespace {

/// The frames of some items, one item after the other.
class FramesOfItems final : public ImageSource {
 public:
  struct Frame {
    std::int64_t item;
    std::int64_t part;
    double weight;
  };

  FramesOfItems(ImageSource& items, std::vector<std::int64_t> indices) : items_(items) {
    items.arrange(indices);
    for (const std::int64_t item : indices) {
      for (std::int64_t part = 0; const double weight : items.weights(item))
        frames.push_back({item, part++, weight});
    }
  }

  bool ends_item(std::int64_t index) const {
    return index + 1 == count() || frames[index + 1].part == 0;
  }

  std::int64_t count() const override { return std::ssize(frames); }
  std::string name(std::int64_t index) const override { return items_.name(frames[index].item); }
  std::string label(std::int64_t index) const override { return items_.label(frames[index].item); }
  Extent2 extent(std::int64_t index) const override { return items_.extent(frames[index].item); }
  Hash fingerprint(std::int64_t index) const override {
    return items_.fingerprint(frames[index].item);
  }
  Decode read(std::int64_t index) override {
    return items_.read_part(frames[index].item, frames[index].part);
  }

  std::vector<Frame> frames;

 private:
  ImageSource& items_;
};

/// Hears of frames, in their order, and tells another of their items.
class ItemObserver final : public Observer {
 public:
  ItemObserver(const FramesOfItems& frames, Observer& told) : frames_(frames), told_(told) {}

  bool has_refused(std::int64_t item) const {
    return !refusals.empty() && refusals.back().index == item;
  }

  void advance() override {
    if (frames_.ends_item(done_++)) told_.advance();
  }
  void refused(const Refusal& refusal) override {
    const auto [item, part, weight] = frames_.frames[refusal.index];
    if (has_refused(item)) return;
    const bool is_alone = part == 0 && frames_.ends_item(refusal.index);
    refusals.push_back(
        {item, refusal.name, (is_alone ? "" : "a frame in its interval: ") + refusal.cause});
    told_.refused(refusals.back());
  }
  void doubted(const std::string& name, const Doubt& doubt) override { told_.doubted(name, doubt); }
  bool cancelled() const override { return told_.cancelled(); }

  std::vector<Refusal> refusals;

 private:
  const FramesOfItems& frames_;
  Observer& told_;
  std::int64_t done_ = 0;
};

}  // namespace

std::vector<Refusal> run_averaged(Engine& engine, ImageSource& images,
                                  std::span<const std::int64_t> indices, const RowSink& sink,
                                  Observer& observer) {
  FramesOfItems source(images, {indices.begin(), indices.end()});
  ItemObserver items(source, observer);
  std::vector<double> sums;
  const auto add = [&](std::int64_t index, Outcome&& outcome) {
    const auto [item, part, weight] = source.frames[index];
    if (items.has_refused(item)) return;
    if (part == 0) sums.assign(outcome.row.size(), 0);
    if (sums.size() != outcome.row.size())
      throw ImageError(text("its size of ", outcome.plan->image, " gives a row unlike the others"));
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += weight * outcome.row[i];
    if (!source.ends_item(index)) return;
    std::ranges::copy(sums, outcome.row.begin());
    outcome.more_at_hand = false;
    sink(item, std::move(outcome));
  };
  engine.run(source, all_indices(source), add, items);
  std::ranges::sort(items.refusals, {}, &Refusal::index);
  return items.refusals;
}

}  // namespace hmax
