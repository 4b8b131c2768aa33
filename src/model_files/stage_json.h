// The keys of a model's input and of each kind of stage, with their ranges and meanings.
#pragma once

#include "model/model.h"
#include "system/json_fields.h"

namespace hmax {

Codec<Input> input_codec();

/// Reading also checks that the stages fit together.
Codec<std::vector<Stage>> stages_codec();

/// Also takes an empty list.
template <class T>
Codec<std::vector<T>> or_empty(const Codec<std::vector<T>>& codec) {
  return {
      [=](const Json& json) { return json == Json::array() ? std::vector<T>() : codec.read(json); },
      codec.write,
      [=]() -> Json {
        return {{"anyOf", {codec.schema(), {{"const", Json::array()}}}}};
      }};
}

}  // namespace hmax
