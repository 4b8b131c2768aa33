#pragma once

#include "model/model.h"

namespace hmax {

/// What a model asks of its pixels, where the layers of these stages are wanted.
PixelSettings pixel_settings(const Model& model, std::span<const int> exports);

}  // namespace hmax
