// What hmax compare prints, as docs/analysis.md describes it.
#pragma once

#include "similarity/comparison.h"
#include "system/json_file.h"

namespace hmax::cli {

std::string text_of(const CompareReport& report, const CompareRequest& request);
/// Without any neighbours.
Json json_of(const CompareReport& report, const CompareRequest& request,
             const std::vector<std::string>& warnings);

}  // namespace hmax::cli
