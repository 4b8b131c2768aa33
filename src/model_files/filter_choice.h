// Which filters a user means: a model's, or those of a file.
#pragma once

#include "core/observer.h"
#include "model_files/model_file.h"

namespace hmax {

struct FiltersRequest {
  std::string stage;         ///< By default the dictionary's, and any others that its file has.
  std::string file;          ///< If given, its filters take the place of the stage's.
  std::optional<int> depth;  ///< For a file that does not state it. By default the stage's input's.
  OutputRequest output;
};

struct ChosenFilters {
  Dictionary dictionary;
  int stage = 0;       ///< That would use the first bank.
  std::string source;  ///< Their file, if they have one.
};

/// Loads the banks before that stage too, unless the request has a depth.
ChosenFilters choose_filters(Model& model, const FiltersRequest& request, Observer& observer);

}  // namespace hmax
