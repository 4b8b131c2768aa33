// From the inputs that a user names to the images of a run.
#pragma once

#include "sources/inputs.h"
#include "sources/joined_source.h"

namespace hmax {

/// Opens the containers among the inputs, and takes FILE#ITEM for one item of one. Notes what was
/// skipped, and throws UsageError if there is no image. A container that cannot be read, or is not
/// whole, also gives an item that is refused.
std::unique_ptr<JoinedSource> open_images(const InputRequest& request, Observer& observer);

/// For a job on one image. Throws UsageError unless `input` is just one.
std::unique_ptr<JoinedSource> open_one_image(const std::string& input, const StackChoice& stack,
                                             Observer& observer);

}  // namespace hmax
