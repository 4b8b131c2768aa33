#pragma once

#include "extraction/extraction.h"
#include "features/memory_features.h"

namespace hmax {

/// Turns images into the rows that `extract` would write, in memory. They may come in several
/// sources.
class MemoryExtraction {
 public:
  /// `inputs` is empty if the images are in memory.
  MemoryExtraction(Extraction& extraction, const InputRequest& inputs) : extraction_(extraction) {
    extraction.start(inputs);
  }
  MemoryExtraction(const MemoryExtraction&) = delete;

  /// Throws UsageError before any work if their rows would differ in shape, or not fit in memory.
  void add(ImageSource& images, Observer& observer);

  /// `labels` has one for each image, refused or not. Throws Error if all were refused. The
  /// provenance is left to be made from the record, which can take longer than an image.
  MemoryFeatures finish(std::vector<std::string> labels);

 private:
  void drop_refused_rows();

  Extraction& extraction_;
  MemoryFeatures features_;
};

}  // namespace hmax
