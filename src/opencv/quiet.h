// For both modules.
#pragma once

#include <opencv2/core/utility.hpp>
#include <opencv2/core/utils/logger.hpp>

#include "core/tenancy.h"

namespace hmax {

/// Stops OpenCV's log and its threads, as the caller has a thread for every CPU already. A guest
/// may share OpenCV with Python's cv2, and leaves it as it is.
inline void quieten_opencv(Tenancy tenancy) {
  if (tenancy == Tenancy::guest) return;
  cv::setNumThreads(0);
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
}

}  // namespace hmax
