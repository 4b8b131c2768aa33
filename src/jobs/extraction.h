#pragma once

#include <filesystem>
#include <vector>

#include "engine/engine.h"
#include "extraction/early_writer.h"
#include "extraction/journal.h"
#include "jobs/outputs.h"
#include "sources/inputs.h"

namespace hmax {

struct Destination {
  std::filesystem::path output;
  Shard shard;
  Existing existing = Existing::keep;
  Journal::Access access = Journal::Access::write;  ///< `inspect` changes nothing, and cannot run.
};

/// What a run is about to do.
struct Forecast {
  std::int64_t images = 0;      ///< In this shard.
  std::int64_t remaining = 0;   ///< Those that have no row yet.
  std::int64_t outdated = 0;    ///< Saved rows whose image has since changed or left the input.
  std::int64_t unreadable = 0;  ///< Counted only where there are saved rows.
  std::int64_t features = 0;
  double size_bytes = 0;
  bool finished = false;  ///< The output is there, and at most refused images remain.
};

/// Turns images into a feature file, taking up whatever earlier runs left.
///
/// An image is known by its fingerprint. Rows gather in a Journal, from which the output is
/// written, so an interrupted run and an unbroken one write the same arrays.
class Extraction {
 public:
  /// Makes every check that can precede the work, and locks the output.
  Extraction(Engine& engine, ImageSource& images, const InputRequest& inputs,
             Destination destination, const Observer& observer);

  const Forecast& forecast() const { return forecast_; }
  /// Throws Error if every image is refused. A shard may end so, unless it could read nothing.
  FeaturesWritten run(Observer& observer);
  /// Rows that would outlast a failure now.
  std::int64_t saved_rows() const { return journal_.records(); }

 private:
  static constexpr std::int64_t kMissing = -1;
  static constexpr std::int64_t kInOutput = -2;

  struct Row {
    Hash fingerprint;                ///< Zero where the image cannot be read.
    std::int64_t record = kMissing;  ///< In the journal, or kInOutput.
  };

  /// The rows whose record satisfies `test`.
  std::vector<std::int64_t> select(bool (*test)(std::int64_t record)) const;
  /// A table of the rows whose record satisfies `test`.
  FeatureTable table_of(bool (*test)(std::int64_t record)) const;

  bool can_read_any() const;
  void require_usable_images();
  [[noreturn]] void fail_for_want_of_images() const;
  void take_fingerprints(const Observer& observer);
  void adopt_output(const FeatureRecord& finished);
  void adopt_journal();
  void compute(Observer& observer);
  void store(Row& row, Outcome& outcome);
  void write();

  Engine* engine_;
  ImageSource* images_;
  Destination destination_;
  FeatureRecord record_;
  std::vector<std::string> all_classes_;  ///< Of every shard.
  Journal journal_;
  std::int64_t first_;
  std::vector<Row> rows_;  ///< One for each image of the shard.
  std::optional<FinishedOutput> finished_;
  bool resumes_ = false;
  Forecast forecast_;
  Stopwatch clock_;
  std::optional<EarlyWriter> early_;  ///< Last, as it reads the others.
};

}  // namespace hmax
