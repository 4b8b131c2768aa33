#include "sources/joined_source.h"

#include <algorithm>
#include <array>
#include <set>

namespace hmax {

void JoinedSource::add(InputImage file) {
  if (stretches_.empty() || stretches_.back().container != nullptr)
    stretches_.push_back({{.first = files_.count()}, count_});
  ++stretches_.back().count;
  ++count_;
  files_.add(std::move(file));
}

void JoinedSource::add_refusal(InputImage item, std::string cause) {
  refusals_[count_] = std::move(cause);
  add(std::move(item));
}

Container& JoinedSource::keep(std::unique_ptr<Container> container, const Container* archive,
                              std::int64_t index) {
  Container& kept = *container;
  kept.rest();
  kept_[&kept] = {std::move(container), archive, index,
                  archive != nullptr ? kept_.at(archive).turn : count_};
  return kept;
}

void JoinedSource::add(Items items) {
  if (items.count == 0) return;
  count_ += items.count;
  if (!stretches_.empty()) {
    Stretch& last = stretches_.back();
    if (last.container == items.container && last.first + last.count == items.first &&
        last.label == items.label && last.fallback == items.fallback) {
      last.count += items.count;
      return;
    }
  }
  const std::int64_t begin = count_ - items.count;
  stretches_.push_back({std::move(items), begin});
}

std::vector<std::string> JoinedSource::containers() const {
  std::vector<std::string> names;
  names.reserve(kept_.size());
  for (const auto& [container, kept] : kept_) names.push_back(container->file_name());
  return names;
}

bool JoinedSource::has_times() const {
  return std::ranges::any_of(
      stretches_, [&](const Stretch& stretch) { return time(stretch.begin).has_value(); });
}

std::optional<std::string> JoinedSource::refusal_of(std::int64_t index) const {
  const auto found = refusals_.find(index);
  return found == refusals_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> JoinedSource::labels() const {
  std::set<std::string> distinct;
  for (std::int64_t i = 0; i < count_; ++i) distinct.insert(label(i));
  return {distinct.begin(), distinct.end()};
}

JoinedSource::Found JoinedSource::find(std::int64_t index) const {
  const Stretch& stretch = *(std::ranges::upper_bound(stretches_, index, {}, &Stretch::begin) - 1);
  const ImageSource* source = stretch.container;
  return {stretch, source != nullptr ? *source : files_, stretch.first + index - stretch.begin};
}

void JoinedSource::note_use(const Container* container) const {
  constexpr std::size_t kMostOpen = 32;
  if (container == nullptr) return;
  note_use(kept_.at(container).archive);
  std::unique_lock lock(mutex_);
  if (!in_use_.empty() && in_use_.front() == container) return;
  in_use_.remove(container);
  in_use_.push_front(container);
  if (in_use_.size() <= kMostOpen) return;
  const Container* oldest = in_use_.back();
  in_use_.pop_back();
  lock.unlock();
  oldest->rest();
}

JoinedSource::Found JoinedSource::use(std::int64_t index) const {
  if (const std::optional<std::string> cause = refusal_of(index)) throw ImageError(*cause);
  const Found found = find(index);
  note_use(found.stretch.container);
  return found;
}

std::string JoinedSource::name(std::int64_t index) const {
  const Found found = find(index);
  return found.source.name(found.index);
}

std::string JoinedSource::label(std::int64_t index) const {
  if (!labels_.empty()) return labels_[index];
  const Found found = find(index);
  if (!found.stretch.label.empty()) return found.stretch.label;
  const std::string own = found.source.label(found.index);
  return own.empty() ? found.stretch.fallback : own;
}

std::optional<double> JoinedSource::time(std::int64_t index) const {
  const Found found = find(index);
  return found.source.time(found.index);
}

Extent2 JoinedSource::extent(std::int64_t index) const {
  const Found found = use(index);
  return found.source.extent(found.index);
}

Hash JoinedSource::fingerprint(std::int64_t index) const {
  if (refusals_.contains(index)) return {};
  const Found found = use(index);
  return found.source.fingerprint(found.index);
}

void JoinedSource::arrange(std::span<std::int64_t> indices) const {
  const auto key = [&](std::int64_t index) -> std::array<std::int64_t, 3> {
    const Found found = find(index);
    if (found.stretch.container == nullptr) return {index};
    const Kept& kept = kept_.at(found.stretch.container);
    if (kept.archive == nullptr) return {kept.turn, kept.container->place(found.index)};
    return {kept.turn, kept.archive->place(kept.index), kept.container->place(found.index)};
  };
  if (!kept_.empty() && !std::ranges::is_sorted(indices, {}, key))
    std::ranges::stable_sort(indices, {}, key);
}

std::vector<double> JoinedSource::weights(std::int64_t index) const {
  const Found found = find(index);
  return found.source.weights(found.index);
}

ImageSource::Decode JoinedSource::read_part(std::int64_t index, std::int64_t part) {
  const Found found = use(index);
  Container* container = found.stretch.container;
  if (container == nullptr) return files_.read(found.index);
  // A decoder or a block of images is large, so it goes as soon as reading has moved on.
  const Container* before = std::exchange(read_last_, container);
  if (before != nullptr && before != container && before != kept_.at(container).archive)
    before->rest();
  return container->read_part(found.index, part);
}

}  // namespace hmax
