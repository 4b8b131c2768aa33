#include "engine/intake.h"

#include <algorithm>

namespace hmax {
namespace {

using enum PendingImage::State;

/// With memory to spare, decoding still stops once the pixels and rows take this much.
constexpr double kEnoughBytes = 96 << 20;

double held_bytes(const PendingImage& pending) {
  return static_cast<double>(size_bytes_of(pending.image.view())) +
         4.0 * static_cast<double>(pending.outcome.row.size());
}

}  // namespace

std::optional<std::size_t> Intake::next_place(std::size_t within) const {
  const std::size_t place =
      std::ranges::find(waiting_, postponed, &PendingImage::state) - waiting_.begin();
  const bool is_awaited = place == 0 && asking_ != Asking::nothing;
  if (failure_ || (full_ && !is_awaited) || place >= within ||
      handed_over_ + place == indices_.size()) {
    return std::nullopt;
  }
  return place;
}

bool Intake::decode_next(std::size_t within) {
  std::unique_lock turn(reading_);
  std::unique_lock lock(mutex_);
  const std::optional<std::size_t> place = next_place(within);
  if (!place) return false;
  if (*place == waiting_.size()) waiting_.push_back({indices_[handed_over_ + *place]});
  PendingImage& pending = waiting_[*place];
  pending.state = busy;
  lock.unlock();

  PendingImage::State state = ready;
  std::exception_ptr failure;
  try {
    if (!pending.decode) pending.decode = source_.read(pending.index);
    turn.unlock();
    decode(pending);
  } catch (const ImageError& error) {
    pending.image = {};
    pending.refusal = error.what();
  } catch (const NoRoom& no_room) {
    state = no_room.state;
  } catch (...) {
    failure = std::current_exception();
  }

  if (state == ready) pending.decode = nullptr;
  if (state != ready || pending.refusal) claim(pending, 0);
  lock.lock();
  if (failure) failure_ = failure;
  pending.state = state;
  if (state == ready) decoded_bytes_ += held_bytes(pending);
  full_ = full_ || state != ready || decoded_bytes_ >= kEnoughBytes;
  progress_.notify_one();
  return true;
}

void Intake::claim(PendingImage& pending, double size_bytes) {
  const std::scoped_lock lock(mutex_);
  const Asking asking = &pending == &waiting_.front() ? asking_ : Asking::nothing;
  const double others = claimed_bytes_ - pending.claimed_bytes;
  if (size_bytes > pending.claimed_bytes && asking != Asking::alone) {
    if (size_bytes > setup_.batch_bytes) throw NoRoom{too_large_for_a_batch};
    if (asking == Asking::nothing && others + size_bytes > setup_.batch_bytes)
      throw NoRoom{postponed};
  }
  pending.claimed_bytes = size_bytes;
  claimed_bytes_ = others + size_bytes;
}

void Intake::decode(PendingImage& pending) {
  const auto ask = [&](double size_bytes) {
    setup_.check_need(size_bytes);
    claim(pending, size_bytes);
  };
  // The decoder's buffers are gone before the computing starts.
  DecodedImage decoded = pending.decode(setup_.pixels, [&](double size_bytes, auto extent) {
    ask(extent ? std::max(size_bytes,
                          setup_.bytes_to_compute(*extent) + static_cast<double>(extent->size()))
               : size_bytes);
  });
  const auto pixel_bytes = static_cast<double>(size_bytes_of(decoded.image.view()));
  ask(pixel_bytes + setup_.bytes_to_compute(decoded.image.extent()));
  pending.image = std::move(decoded.image);
  pending.doubts = std::move(decoded.doubts);
  pending.outcome.fingerprint = decoded.fingerprint;
  setup_.prepare(pending);
}

void Intake::start_decoders() {
  const std::size_t ahead = setup_.batch_images + std::max(setup_.batch_images, 2 * setup_.threads);
  // On one thread, only whoever asks for a batch decodes.
  for (; setup_.threads > 1 && running_ < setup_.threads && next_place(ahead); ++running_) {
    decoders_.run([this, ahead] {
      while (decode_next(ahead)) continue;
      const std::scoped_lock lock(mutex_);
      --running_;
    });
  }
}

void Intake::wait_for_decoders() noexcept {
  {
    const std::scoped_lock lock(mutex_);
    asking_ = Asking::nothing;
    full_ = true;
  }
  decoders_.wait();
}

/// The claims of the last batch end here.
void Intake::begin_batch() {
  claimed_bytes_ = decoded_bytes_ = 0;
  full_ = false;
  for (const PendingImage& pending : waiting_) {
    claimed_bytes_ += pending.claimed_bytes;
    if (pending.state == ready) decoded_bytes_ += held_bytes(pending);
    full_ = full_ || pending.state == too_large_for_a_batch;
  }
  full_ = full_ || decoded_bytes_ >= kEnoughBytes;
  asking_ = Asking::batch;
}

bool Intake::batch_is_settled() const {
  const std::size_t most = setup_.batch_images;
  const auto end = waiting_.begin() + static_cast<std::ptrdiff_t>(std::min(most, waiting_.size()));
  return !next_place(most) &&
         std::ranges::count(waiting_.begin(), end, busy, &PendingImage::state) == 0;
}

std::vector<PendingImage> Intake::hand_over(std::size_t most) {
  if (failure_) std::rethrow_exception(failure_);
  asking_ = Asking::nothing;
  std::vector<PendingImage> batch;
  for (; batch.size() < most && !waiting_.empty() && waiting_.front().state == ready;
       waiting_.pop_front()) {
    batch.push_back(std::move(waiting_.front()));
  }
  handed_over_ += batch.size();
  return batch;
}

std::vector<PendingImage> Intake::next_batch() {
  const std::size_t most = setup_.batch_images;
  std::unique_lock lock(mutex_);
  begin_batch();
  start_decoders();
  // It waits only for images that another thread has begun, so no lack of threads can stall it.
  while (!batch_is_settled()) {
    if (next_place(most)) {
      lock.unlock();
      decode_next(most);
      lock.lock();
    } else {
      progress_.wait(lock);
    }
  }
  std::vector<PendingImage> batch = hand_over(most);
  start_decoders();
  return batch;
}

std::vector<PendingImage> Intake::next_alone() {
  wait_for_decoders();
  asking_ = Asking::alone;
  waiting_.front().state = postponed;
  decode_next(1);
  return hand_over(1);
}

}  // namespace hmax
