// What a paper's methods say of a feature file.
#pragma once

#include <string>

#include "core/message.h"
#include "features/feature_record.h"

namespace hmax {

struct Methods {
  std::string paragraph;
  std::string bibtex;
};

/// Throws UsageError unless hmax extract wrote the file.
Methods write_methods(const std::string& features, const Notify& warn);

/// A sentence for each stage, with every setting that decides its values.
std::string describe_stages(const Model& model, const ModelRecord& record);

/// Such as "a, b and c".
std::string listed(std::vector<std::string> items);

}  // namespace hmax
