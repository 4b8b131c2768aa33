#include "engine/device.h"

#include <sched.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <thread>

#include "core/suggest.h"
#include "cpu/cpu_backend.h"
#include "cuda/cuda_backend.h"
#include "engine/self_check.h"
#include "reference/reference_backend.h"

namespace hmax {
namespace {

std::optional<int> whole_number(std::string_view digits) {
  int value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size() || value < 0) return {};
  return value;
}

/// The tightest CPU quota of this process's control group and its parents, as containers set it.
int quota_cpus() {
  int cpus = std::numeric_limits<int>::max();
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
      double quota = 0;
      double period = 0;
      if (std::ifstream("/sys/fs/cgroup" / group / "cpu.max") >> quota >> period && period > 0) {
        cpus = std::min(cpus, static_cast<int>(std::ceil(quota / period)));
      }
      if (!group.has_relative_path()) break;
    }
  }
  return cpus;
}

std::unique_ptr<Backend> open_card(const Model& model, std::span<const int> exports, int card,
                                   const std::string& search) {
  std::unique_ptr<Backend> backend = cuda::make_backend(model, card, search);
  check_against_cpu(*backend, model, exports);
  return backend;
}

/// Whether an NVIDIA display controller is plugged in, which Linux knows without its driver.
bool has_nvidia_hardware() {
  std::error_code none;
  return std::ranges::any_of(
      std::filesystem::directory_iterator("/sys/bus/pci/devices", none), [](const auto& device) {
        std::string vendor;
        std::string kind;
        return std::ifstream(device.path() / "vendor") >> vendor && vendor == "0x10de" &&
               std::ifstream(device.path() / "class") >> kind && kind.starts_with("0x03");
      });
}

/// The first card that passes its check, or null. Tells `warn` of every card that it passes over.
std::unique_ptr<Backend> open_any_card(const Model& model, std::span<const int> exports,
                                       const std::string& search, const Notify& warn) {
  const cuda::CardList found = cuda::list_cards();
  if (found.absence == cuda::Absence::broken_driver ||
      (found.absence == cuda::Absence::no_software && has_nvidia_hardware())) {
    warn(text("passing over the GPU: ", found.problem, "; --device cpu does not look for one"));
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

int available_cpus() {
  cpu_set_t allowed;
  int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                 ? CPU_COUNT(&allowed)
                 : static_cast<int>(std::thread::hardware_concurrency());
  // Slurm confines a job to its CPUs only on clusters that are set up to.
  for (const char* name : {"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"}) {
    const char* value = std::getenv(name);
    const int granted = whole_number(value != nullptr ? value : "").value_or(0);
    if (granted > 0) cpus = std::min(cpus, granted);
  }
  return std::max(1, std::min(cpus, quota_cpus()));
}

void with_threads(int threads, const std::function<void()>& work) {
  // TBB prints a warning if it is asked for more threads than it would start.
  const int count = threads > 0 ? threads : available_cpus();
  tbb::task_arena(std::min(count, tbb::info::default_concurrency())).execute(work);
}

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
                                      const DeviceRequest& request, const Notify& warn) {
  const std::string& name = request.device;
  if (name == "reference") return reference::make_backend(model);
  if (name == "cuda") return open_card(model, exports, 0, request.search);
  if (name.starts_with("cuda:")) {
    if (const auto card = whole_number(name.substr(5)))
      return open_card(model, exports, *card, request.search);
  }
  if (name == "auto") {
    if (auto card = open_any_card(model, exports, request.search, warn)) return card;
  } else if (name != "cpu") {
    throw UsageError(text("there is no device \"", name, "\"; ",
                          suggest(name.starts_with("gpu") ? "cuda" : name,
                                  {"auto", "cpu", "cuda", "cuda:N", "reference"})));
  }
  return cpu::make_backend(model, request.search);
}

}  // namespace hmax
