// What the program, a model or a file is.
#pragma once

#include <nlohmann/json.hpp>

#include "core/observer.h"
#include "model_files/model_file.h"
#include "sources/stack_choice.h"
#include "store/provenance.h"
#include "system/json_file.h"

namespace hmax {

struct InfoRequest {
  std::string file;             ///< A file or a preset. With no model either, the program.
  ModelSpec model{.name = ""};  ///< Its settings also change a model that `file` names.
  StackChoice stack;
  std::optional<int> depth;  ///< Of the prototypes in a file that does not state it.
};

/// The same facts as text for people and as JSON for scripts.
struct Facts {
  std::vector<std::string> lines;
  Json json;
  /// After the lines: terms, each with a description that may need wrapping.
  std::vector<std::pair<std::string, std::string>> terms;
};

Facts about_program();
Facts about_model(const ModelSpec& spec);
/// Nothing if the request's file should be a model.
std::optional<Facts> about_file(const InfoRequest& request, Observer& observer);

/// Gives CSV to `write`, in pieces: a header, and then the layer, band, channel, y and x of each
/// column, from 0. Throws UsageError unless hmax extract wrote the file.
void write_columns(const std::string& features,
                   const std::function<void(const std::string&)>& write);

}  // namespace hmax
