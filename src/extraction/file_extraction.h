#pragma once

#include "extraction/early_writer.h"
#include "extraction/extraction.h"
#include "extraction/finished.h"
#include "extraction/journal.h"

namespace hmax {

/// Turns images into a feature file, taking up whatever earlier runs left.
///
/// An image is known by its fingerprint. Rows gather in a Journal, from which the output is
/// written, so an interrupted run and an unbroken one write the same arrays.
class FileExtraction {
 public:
  /// Makes every check that can precede the work, and locks the output. `extraction` has been
  /// started. With `inspect` it changes nothing, and cannot run.
  FileExtraction(Extraction& extraction, ImageSource& images, Output output, Shard shard,
                 Journal::Access access, const Observer& observer);

  /// Says what `run` is about to do; nothing if the output is up to date.
  const std::vector<std::string>& forecast() const { return forecast_; }
  /// Throws Error if every image is refused. A shard may end so, unless it could read nothing.
  FeaturesWritten run(Observer& observer);

 private:
  static constexpr std::int64_t kMissing = -1;
  static constexpr std::int64_t kInOutput = -2;

  struct Row {
    Hash fingerprint;                ///< Zero where the image cannot be read.
    std::int64_t record = kMissing;  ///< In the journal, or kInOutput.
  };
  class SavedRows;

  /// The rows that are missing, or in the output.
  std::vector<std::int64_t> rows_at(std::int64_t place) const;
  bool is_complete() const { return finished_ && finished_->record->refused.empty(); }
  bool can_read_any() const;
  void require_usable_images(const Output* listed_beside);
  void take_fingerprints(const Observer& observer);
  void adopt_output(const Observer& observer);
  void adopt_journal(const Observer& observer);
  void make_forecast();
  void compute(Observer& observer);
  void write();

  Extraction& extraction_;
  FeatureRecord& record_;
  ImageSource& images_;
  Output output_;
  Journal journal_;
  std::int64_t first_;
  std::vector<Row> rows_;  ///< One for each image of the shard.
  std::unique_ptr<Features> finished_;
  bool resumes_ = false;
  std::int64_t outdated_ = 0;    ///< Saved rows whose image has since changed or left the input.
  std::int64_t unreadable_ = 0;  ///< Counted only where there are saved rows.
  std::vector<std::string> forecast_;
  Stopwatch clock_;
  std::unique_ptr<Features> expected_;  ///< What is written unless an image is refused.
  std::optional<EarlyWriter> early_;    ///< Last, as it reads the others.
};

}  // namespace hmax
