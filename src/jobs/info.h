// What the program, a model or a file is.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/observer.h"
#include "model_files/model_file.h"
#include "store/provenance.h"
#include "system/json_file.h"

namespace hmax {

struct InfoRequest {
  std::string file;             ///< A file or a preset. With no model either, the program.
  ModelSpec model{.name = ""};  ///< Its settings also change a model that `file` names.
  std::string dataset;          ///< As InputRequest has it.
  std::optional<int> depth;     ///< Of the prototypes in a file that does not state it.
};

/// The same facts as text for people and as JSON for scripts.
struct Facts {
  std::vector<std::string> lines;
  Json json;
  /// After the lines: terms, each with a description that may need wrapping.
  std::vector<std::pair<std::string, std::string>> terms;
};

/// Whether a file is a video, an archive or a stack. An array of three axes or more is no matrix
/// of features, unless hmax wrote it.
bool holds_images(const std::string& path, const std::string& dataset,
                  const Provenance& provenance);

Facts describe(const InfoRequest& request, Observer& observer);

}  // namespace hmax
