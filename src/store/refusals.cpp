#include "store/refusals.h"

#include "core/message.h"
#include "core/option_names.h"
#include "system/unicode.h"

namespace hmax {
namespace fs = std::filesystem;
namespace {

std::string tsv_cell(const std::string& value) {
  std::string cell;
  for (const char c : value)
    cell += c == '\t' ? "\\t" : c == '\n' ? "\\n" : c == '\r' ? "\\r" : std::string(1, c);
  return printable(cell);
}

}  // namespace

fs::path failures_of(const fs::path& output) {
  return output.string() + ".failures.tsv";
}

void list_refusals(const Output& output, std::span<const Refusal> refused) {
  if (std::error_code ignored; refused.empty()) {
    fs::remove(failures_of(output.path()), ignored);
    return;
  }
  OutputFile file(failures_of(output.path()));
  for (const Refusal& refusal : refused) {
    // As ./=name it is still the path, and a spreadsheet does not take it for a formula.
    const bool formula = refusal.name.find_first_of("=+-@\"") == 0;
    file.write(text(formula ? "./" : "", tsv_cell(refusal.name), '\t',
                    tsv_cell(spell_as_flags(refusal.cause)), '\n'));
  }
  file.commit();
}

void require_usable_image(std::int64_t usable, std::span<const Refusal> refused,
                          const Output* output) {
  if (usable > 0 || refused.empty()) return;
  const std::string first = text(": ", refused.front().name, ": ", refused.front().cause);
  if (output == nullptr) throw Error("no image could be used" + first);
  const std::string message =
      text("no image could be used, so ", output->path().string(), " was not written", first);
  if (std::error_code missing; fs::exists(output->path(), missing)) throw Error(message);
  list_refusals(*output, refused);
  throw Error(text(message, "; ", failures_of(output->path()).string(), " lists the causes"));
}

}  // namespace hmax
