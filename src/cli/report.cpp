#include "cli/report.h"

#include "pipeline/outputs.h"

namespace hmax::cli {

Exit report_refusals(const Provenance& provenance, const std::string& output, Console& console) {
  if (provenance.refused.empty()) return Exit::done;
  console.warn(text("refused ", counted(std::ssize(provenance.refused), "image"), "; see ",
                    failures_of(output).string()));
  return Exit::refused;
}

}  // namespace hmax::cli
