// A model's filters, or those of a file, in another format or as a picture.
#pragma once

#include <optional>
#include <string>

#include "core/observer.h"
#include "model_files/model_file.h"
#include "store/output.h"

namespace hmax {

struct FiltersRequest {
  std::string stage;         ///< By default the dictionary's, and any others that its file has.
  std::string file;          ///< If given, its filters take the place of the stage's.
  std::optional<int> depth;  ///< For a file that does not state it. By default the stage's input's.
  OutputRequest output;
};

/// Returns the filters that were written.
Dictionary export_filters(Model model, const FiltersRequest& request, Observer& observer);

}  // namespace hmax
