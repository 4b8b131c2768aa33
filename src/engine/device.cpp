#include "engine/device.h"

#include <algorithm>
#include <numeric>

#include "core/option_names.h"
#include "core/suggest.h"
#include "cpu/cpu_backend.h"
#include "cuda/cuda_backend.h"
#include "engine/self_check.h"
#include "engine/several_cards.h"
#include "reference/reference_backend.h"
#include "system/cpus.h"
#include "system/machine.h"
#include "system/number_text.h"

namespace hmax {
namespace {

std::unique_ptr<Backend> open_card(const Model& model, std::span<const int> exports, int card,
                                   const std::string& search) {
  std::unique_ptr<Backend> backend = cuda::make_backend(model, card, search);
  check_against_cpu(*backend, model, exports);
  return backend;
}

/// Of "cuda:all" or "cuda:0,1"; none if it is neither.
std::vector<int> cards_named(const std::string& device) {
  const std::string list = device.substr(device.find(':') + 1);
  std::vector<int> cards;
  if (list == "all") {  // Without any, opening card 0 says why.
    cards.resize(std::max<std::size_t>(cuda::list_cards().cards.size(), 1));
    std::iota(cards.begin(), cards.end(), 0);
    return cards;
  }
  for (const std::string& number : split(list, ',')) {
    const std::optional<int> card = parse_count(number);
    if (!card) return {};
    if (std::ranges::count(cards, *card) > 0)
      throw UsageError(text(option_name("device", device), " names card ", *card, " twice"));
    cards.push_back(*card);
  }
  return cards;
}

/// Each must pass its check: a run that went on with fewer cards could overrun its time.
std::unique_ptr<Backend> open_cards(const Model& model, std::span<const int> exports,
                                    std::span<const int> cards, const std::string& search) {
  std::vector<std::unique_ptr<Backend>> backends;
  for (const int card : cards) {
    try {
      backends.push_back(open_card(model, exports, card, search));
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      if (cards.size() == 1) throw;
      throw Error(text("cuda:", card, ": ", error.what()));
    }
  }
  return join_cards(std::move(backends));
}

/// The first card that passes its check, or null. Tells `warn` of every card that it passes over.
std::unique_ptr<Backend> open_any_card(const Model& model, std::span<const int> exports,
                                       const std::string& search, const Notify& warn) {
  const cuda::CardList found = cuda::list_cards();
  if (found.absence == cuda::Absence::broken_driver ||
      (found.absence == cuda::Absence::no_software && has_nvidia_hardware())) {
    warn(text("passing over the GPU: ", found.problem, "; ", option_name("device", "cpu"),
              " does not look for one"));
  }
  for (int card = 0; card < std::ssize(found.cards); ++card) {
    try {
      return open_card(model, exports, card, search);
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      warn(text("passing over cuda:", card, ": ", error.what()));
    }
  }
  return nullptr;
}

}  // namespace

std::vector<std::string> describe_devices() {
  std::vector<std::string> lines{
      text("cpu: ", cpu::make_backend({})->hardware(), ", ", available_cpus(), " threads")};
  const cuda::CardList found = cuda::list_cards();
  for (std::size_t card = 0; card < found.cards.size(); ++card) {
    const auto& [description, problem] = found.cards[card];
    lines.push_back(text("cuda:", card, ": ", description, problem.empty() ? "" : ": ", problem));
  }
  if (found.cards.empty()) lines.push_back("cuda: none (" + found.problem + ")");
  lines.emplace_back("reference: double precision, slow, for checking the others");
  return lines;
}

std::vector<std::string> search_kernels(const std::string& kind) {
  if (kind == "cpu") return cpu::search_kernels();
  return kind == "cuda" ? cuda::search_kernels() : std::vector<std::string>();
}

std::unique_ptr<Backend> open_backend(const Model& model, std::span<const int> exports,
                                      const DeviceRequest& request, Observer& observer) {
  const std::string& name = request.device;
  if (const Stage* stage = cuda::stage_without_kernel(model)) {
    const std::string cause = text("stage ", stage->name, " has no GPU kernel");
    if (name.starts_with("cuda"))
      throw UsageError(text(cause, "; use ", option_name("device", "cpu")));
    if (name == "auto") {
      if (!cuda::list_cards().cards.empty()) observer.note("using the CPU, as " + cause);
      return cpu::make_backend(model, request.search);
    }
  }
  if (name == "reference") return reference::make_backend(model);
  if (name == "cuda") return open_card(model, exports, 0, request.search);
  if (name.starts_with("cuda:")) {
    if (const std::vector<int> cards = cards_named(name); !cards.empty())
      return open_cards(model, exports, cards, request.search);
  }
  if (name == "auto") {
    if (auto card = open_any_card(model, exports, request.search, observer.warnings())) return card;
  } else if (name != "cpu") {
    throw UsageError(text("there is no device \"", name, "\"; ",
                          suggest(name.starts_with("gpu") ? "cuda" : name,
                                  {"auto", "cpu", "cuda", "cuda:N", "cuda:all", "reference"})));
  }
  return cpu::make_backend(model, request.search);
}

}  // namespace hmax
