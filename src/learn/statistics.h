// What learning does to windows once they are cut. All of it runs on the threads of the current TBB
// arena, and none of it depends on their number.
#pragma once

#include "learn/window_sampler.h"

namespace hmax {

/// As Filter::contrast describes.
void normalize_contrast(Samples& samples, double contrast);

/// ZCA whitening, with `regularizer` times the mean eigenvalue added to each eigenvalue.
Whitening fit_whitening(const Samples& samples, double regularizer);
void whiten(Samples& samples, const Whitening& whitening);

/// All-zero windows stay as they are.
void scale_to_unit_length(Samples& samples);

/// Lloyd's k-means from the first `count` windows, with `response` as the measure of nearness: for
/// the dot responses that is spherical k-means, on windows of unit length. Each centre takes its
/// origin and image from the member nearest to it.
Samples cluster(Samples& samples, std::int64_t count, int rounds, ResponseKind response,
                const Observer& observer);

}  // namespace hmax
