// Whether two models give the same values.
#pragma once

#include <optional>
#include <string>

#include "model/model.h"
#include "system/json_file.h"

namespace hmax {

/// What decides the values of the stages before `end`: their settings, with the hash of each bank
/// in place of its source, and without descriptions or learning settings. The banks must be loaded.
Json model_identity(const Model& model, int end);

/// Such as "c1.size=8, not 10": the first setting in which an identity from a file differs from
/// `wanted`. Settings newer than the file have their defaults there. Names do not count.
std::optional<std::string> differing_model(const Json& stored, const Json& wanted);
/// The same, but the input does not count either.
std::optional<std::string> differing_stages(const Json& stored, const Json& wanted);

}  // namespace hmax
