#pragma once

#include <filesystem>
#include <vector>

#include "engine/engine.h"
#include "engine/image_observer.h"
#include "formats/journal.h"
#include "jobs/outputs.h"
#include "sources/inputs.h"

namespace hmax {

struct ExtractionRequest {
  std::filesystem::path output;
  Exports exports;  ///< As the engine was given them.
  Shard shard;
  Existing existing = Existing::keep;
  Journal::Access access = Journal::Access::write;  ///< `inspect` changes nothing, and cannot run.
};

/// What a run is about to do.
struct Forecast {
  std::int64_t images = 0;     ///< In this shard.
  std::int64_t remaining = 0;  ///< Those that have no row yet.
  std::int64_t outdated = 0;   ///< Saved rows whose image has since changed or left the input.
  std::int64_t features = 0;
  double size_bytes = 0;
  bool finished = false;  ///< The output is there, and at most refused images remain.
};

/// Turns a list of images into a feature file, taking up whatever earlier runs left.
///
/// An image is known by the hash of its file. Rows gather in a Journal, from which the output is
/// written at the end, so an interrupted run and an unbroken one write the same arrays.
class Extraction {
 public:
  /// Makes every check that can precede the work, and locks the output.
  Extraction(Engine& engine, std::vector<InputImage> images, ExtractionRequest request);

  const Forecast& forecast() const { return forecast_; }
  /// Returns false if the output was up to date. Throws Error if every image is refused, unless the
  /// run is one of several shards.
  bool run(const ImageObserver& observer);
  /// Rows that would outlast a failure now.
  std::int64_t saved_rows() const { return journal_.records(); }
  /// Complete after `run`.
  const Provenance& provenance() const { return provenance_; }

 private:
  static constexpr std::int64_t kMissing = -1;
  static constexpr std::int64_t kInOutput = -2;

  struct Row {
    Hash contents;                   ///< Zero where the file cannot be read.
    std::int64_t record = kMissing;  ///< In the journal, or kInOutput.
  };

  const InputImage& image(std::int64_t entry) const { return images_[first_ + entry]; }
  /// The entries whose record satisfies `test`.
  std::vector<std::int64_t> select(bool (*test)(std::int64_t record)) const;
  /// A table of the `entries`, which it borrows.
  FeatureTable table_of(const std::vector<std::int64_t>& entries) const;

  void hash_images();
  void adopt_output(const Provenance& finished);
  void adopt_journal();
  void compute(const ImageObserver& observer);
  std::optional<std::string> store(std::int64_t entry, Outcome& outcome);
  void write();

  Engine* engine_;
  std::vector<InputImage> images_;
  ExtractionRequest request_;
  Provenance provenance_;
  Journal journal_;
  std::int64_t first_;
  std::vector<Row> rows_;  ///< One for each image of the shard.
  std::optional<FinishedOutput> finished_;
  bool resumes_ = false;
  Forecast forecast_;
  Stopwatch clock_;
};

}  // namespace hmax
