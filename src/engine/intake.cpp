#include "engine/intake.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace hmax {
namespace {

/// With memory to spare, a batch still stops growing once its pixels and rows take this much.
constexpr double kEnoughBytes = 96 << 20;

}  // namespace

Passage* Intake::take_next() {
  const std::scoped_lock turn(reading_);
  if (const std::scoped_lock lock(claiming_); full_) return nullptr;
  if (taken_ < waiting_.size()) return &waiting_[taken_++];
  if (unread_.empty() || std::ssize(waiting_) >= setup_.batch_images) return nullptr;
  Passage& passage = waiting_.emplace_back(Passage{unread_.front()});
  unread_ = unread_.subspan(1);
  ++taken_;
  try {
    passage.decode = source_.read(passage.index);
  } catch (const ImageError& error) {
    passage.refusal = error.what();
  }
  return &passage;
}

void Intake::claim(Passage& passage, Place place, double size_bytes) {
  const std::scoped_lock lock(claiming_);
  const double others = claimed_bytes_ - passage.claimed_bytes;
  const double beside = place == Place::later ? others : 0;
  if (size_bytes > passage.claimed_bytes && place != Place::alone &&
      beside + size_bytes > setup_.batch_bytes) {
    full_ = true;
    throw NoRoom();
  }
  passage.claimed_bytes = size_bytes;
  claimed_bytes_ = others + size_bytes;
}

void Intake::decode(Passage& passage, Place place) {
  try {
    const auto ask = [&](double size_bytes) {
      setup_.check_need(size_bytes);
      claim(passage, place, size_bytes);
    };
    // The decoder's buffers are gone before the computing starts.
    DecodedImage decoded = passage.decode(setup_.pixels, [&](double size_bytes, auto extent) {
      ask(extent ? std::max(size_bytes,
                            setup_.bytes_to_compute(*extent) + static_cast<double>(extent->size()))
                 : size_bytes);
    });
    const auto pixel_bytes = static_cast<double>(size_bytes_of(decoded.image.view()));
    ask(pixel_bytes + setup_.bytes_to_compute(decoded.image.extent()));
    passage.image = std::move(decoded.image);
    passage.doubts = std::move(decoded.doubts);
    passage.outcome.fingerprint = decoded.fingerprint;
    setup_.prepare(passage);
    const std::scoped_lock lock(claiming_);
    decoded_bytes_ += pixel_bytes + 4.0 * static_cast<double>(passage.outcome.row.size());
    full_ = full_ || decoded_bytes_ >= kEnoughBytes;
  } catch (const ImageError& error) {
    passage.image = {};
    passage.refusal = error.what();
    claim(passage, place, 0);
  } catch (const NoRoom&) {
    return claim(passage, place, 0);
  }
  passage.decode = nullptr;
}

std::vector<Passage> Intake::hand_over(std::size_t most) {
  std::vector<Passage> batch;
  for (; batch.size() < most && !waiting_.empty() && !waiting_.front().decode; waiting_.pop_front())
    batch.push_back(std::move(waiting_.front()));
  claimed_bytes_ = 0;
  for (const Passage& passage : waiting_) claimed_bytes_ += passage.claimed_bytes;
  taken_ = 0;
  decoded_bytes_ = 0;
  full_ = false;
  return batch;
}

std::vector<Passage> Intake::next_batch() {
  const std::int64_t first = waiting_.empty() ? unread_.front() : waiting_.front().index;
  const auto fill = [&](int /*thread*/) {
    while (Passage* passage = take_next()) {
      if (passage->decode) decode(*passage, passage->index == first ? Place::first : Place::later);
    }
  };
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(0, setup_.threads, fill, tbb::simple_partitioner(), context);
  });
  return hand_over(waiting_.size());
}

std::vector<Passage> Intake::next_alone() {
  decode(waiting_.front(), Place::alone);
  return hand_over(1);
}

}  // namespace hmax
