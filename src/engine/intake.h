// The first stage of a run: items become batches of decoded images, within limits of memory.
#pragma once

#include <tbb/task_group.h>

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>

#include "engine/engine.h"

namespace hmax {

/// One image on its way through.
struct PendingImage {
  std::int64_t index = 0;
  enum class State { busy, postponed, too_large_for_a_batch, ready } state = State::busy;
  ImageSource::Decode decode;  ///< Until it has been decoded or refused.
  double claimed_bytes = 0;
  Image image;
  std::vector<Doubt> doubts;
  std::optional<std::string> refusal;  ///< The cause; if set, the outcome is empty.
  Outcome outcome;
  std::vector<std::int32_t> winners;

  BatchItem item() { return {image.view(), outcome.plan.get(), outcome.row, winners}; }
};

/// Decoders work ahead of the batch that is asked for, so none waits for another's last image.
///
/// Each image claims its memory before it takes any. One that finds no room is postponed until the
/// next batch is asked for, and a batch's claims last until then. The first of a batch need not fit
/// beside the others. So a batch and what is decoded behind it hold at most twice `batch_bytes`.
class Intake {
 public:
  struct Setup {
    PixelSettings pixels;
    int batch_images = 1;
    int threads = 1;
    double batch_bytes = 0;
    /// What an image of this size takes on its way from decoded pixels to a row.
    std::function<double(Extent2)> bytes_to_compute;
    /// Throws ImageError if an image that needs so much could not even run alone.
    std::function<void(double size_bytes)> check_need;
    std::function<void(PendingImage&)> prepare;
  };

  Intake(ImageSource& source, std::span<const std::int64_t> indices, Setup setup)
      : source_(source), indices_(indices), setup_(std::move(setup)) {}
  Intake(const Intake&) = delete;
  Intake& operator=(const Intake&) = delete;
  /// Like every call, within the task arena whose threads decode.
  ~Intake() { wait_for_decoders(); }

  bool done() const { return handed_over_ == indices_.size(); }
  /// Reads in order and decodes in parallel. Empty if the next image needs more than a batch.
  std::vector<PendingImage> next_batch();
  /// That image, for when nothing else is in flight.
  std::vector<PendingImage> next_alone();

 private:
  struct NoRoom {
    PendingImage::State state;
  };

  // These five are called with `mutex_` held.
  void begin_batch();
  void start_decoders();
  /// The first that is postponed, or the end of `waiting_` if another may be read. Else nothing.
  std::optional<std::size_t> next_place(std::size_t within) const;
  bool batch_is_settled() const;
  std::vector<PendingImage> hand_over(std::size_t most);

  /// Takes on one of the first `within` images. False if there is none, or no room.
  bool decode_next(std::size_t within);
  void decode(PendingImage& pending);
  void claim(PendingImage& pending, double size_bytes);
  /// Waits for the decoders, which take on nothing more.
  void wait_for_decoders() noexcept;

  ImageSource& source_;
  std::span<const std::int64_t> indices_;
  Setup setup_;
  std::mutex reading_;  ///< Taken before `mutex_`.

  std::mutex mutex_;  ///< For what follows.
  std::condition_variable progress_;
  std::size_t handed_over_ = 0;
  std::deque<PendingImage> waiting_;  ///< Read, but not handed over.
  enum class Asking { nothing, batch, alone } asking_ = Asking::nothing;
  double claimed_bytes_ = 0;
  double decoded_bytes_ = 0;
  bool full_ = false;
  int running_ = 0;
  std::exception_ptr failure_;

  tbb::task_group_context context_{tbb::task_group_context::isolated};
  tbb::task_group decoders_{context_};
};

}  // namespace hmax
