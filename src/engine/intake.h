// The first stage of a run: items become batches of decoded images, within limits of memory.
#pragma once

#include <deque>
#include <mutex>

#include "engine/engine.h"

namespace hmax {

/// One image on its way through.
struct Passage {
  std::int64_t index = 0;
  ImageSource::Decode decode;  ///< Until it has been decoded or refused.
  double claimed_bytes = 0;
  Image image;
  std::vector<Doubt> doubts;
  std::optional<std::string> refusal;  ///< The cause; if set, the outcome is empty.
  Outcome outcome;
  std::vector<std::int32_t> winners;

  BatchItem item() { return {image.view(), outcome.plan.get(), outcome.row, winners}; }
};

/// Each image claims its memory before it takes any. One that finds its batch full waits for the
/// next, so no thread ever blocks. The first of a batch need not fit beside the others, and a batch
/// so holds at most twice `batch_bytes`.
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
    std::function<void(Passage&)> prepare;
  };

  Intake(ImageSource& source, std::span<const std::int64_t> indices, Setup setup)
      : source_(source), unread_(indices), setup_(std::move(setup)) {}

  bool done() const { return unread_.empty() && waiting_.empty(); }
  /// Reads in order and decodes in parallel. Empty if the next image needs more than a batch.
  std::vector<Passage> next_batch();
  /// That image, for when nothing else is in flight.
  std::vector<Passage> next_alone();

 private:
  enum class Place { alone, first, later };
  struct NoRoom {};

  /// Null if the batch is full.
  Passage* take_next();
  void decode(Passage& passage, Place place);
  void claim(Passage& passage, Place place, double size_bytes);
  std::vector<Passage> hand_over(std::size_t most);

  ImageSource& source_;
  std::span<const std::int64_t> unread_;
  Setup setup_;
  std::mutex reading_;
  std::deque<Passage> waiting_;  ///< Read, but not handed over.
  std::size_t taken_ = 0;        ///< Of those, by the threads that fill this batch.
  std::mutex claiming_;
  double claimed_bytes_ = 0;
  double decoded_bytes_ = 0;
  bool full_ = false;
};

}  // namespace hmax
