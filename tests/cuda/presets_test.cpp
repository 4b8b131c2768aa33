// The check of a card, on the presets themselves.
#include <doctest/doctest.h>

#include <algorithm>

#include "backend/against_reference.h"
#include "cuda/emulator/control.h"
#include "cuda/scene.h"
#include "engine/self_check.h"
#include "model_files/model_file.h"

namespace hmax::test {
namespace {

using emulator::settings;
using emulator::tally;

/// With one filter in 7 of its dictionary, which keeps every size and takes the same kernels.
Model thinned_preset(const std::string& name) {
  Model model = load({name});
  load_banks_for(model, find_stages(model, {}), [](const std::string&) {});
  for (const int stage : prototype_stages(model)) {
    Filter& filter = *model.stages[stage].filter();
    std::vector<int> kept;
    for (const FilterGroup& group : filter.bank->groups()) {
      for (int member = 0; member < group.size(); member += 7)
        kept.push_back(group.indices[member]);
    }
    filter.bank = std::make_shared<FilterBank>(filter.bank->subset(kept));
  }
  return model;
}

TEST_CASE("the check runs every kernel that a run will") {
  for (const std::string& name : preset_names()) {
    if (prototype_stages(load({name})).empty()) continue;  // A control model.
    const Model model = thinned_preset(name);
    const int c2 = model.find("c2");
    const int s2 = dictionary_stage(model);
    for (const std::vector<int>& exports : {std::vector{c2}, {model.input_of(s2), s2, c2}}) {
      CAPTURE(name);
      CAPTURE(exports.size());
      emulator::reset();
      const auto card = open_card(model);
      check_against_cpu(*card, model, exports);
      const std::vector<const void*> checked = tally().kernels;
      Random random(1);
      std::vector<Image> images = mixed_images(1, {131, 150});
      // The colour presets are slow to emulate.
      if (model.input.colour == ColourSpace::rgb)
        images[0] = colour_noise<std::uint8_t>(random, {51, 60}, 255);
      Batch(model, std::move(images), exports).run(*card);
      CHECK(tally().kernels == checked);
    }
  }
  emulator::reset();
}

TEST_CASE("the check notices any one kernel that does nothing") {
  for (const std::string name : {"standard", "mutch2008", "spatial"}) {
    const Model model = thinned_preset(name);
    const std::vector exports{4};
    emulator::reset();
    check_against_cpu(*open_card(model), model, exports);
    const std::int64_t kernels = std::ssize(tally().kernels);
    CHECK(kernels > 5);
    for (std::int64_t kernel = 1; kernel <= kernels; ++kernel) {
      CAPTURE(name);
      CAPTURE(kernel);
      emulator::reset();
      // The tensor searches take NaN for overflow, and recover from it. mutch2008 has none, and
      // clears memory that nothing has used.
      settings().fresh_byte = name == "mutch2008" ? 0x3F : 0;
      settings().cards[0].idle_kernel = kernel;
      CHECK_THROWS_WITH_AS(check_against_cpu(*open_card(model), model, exports),
                           doctest::Contains("cannot be trusted"), Error);
    }
  }
  emulator::reset();
}

}  // namespace
}  // namespace hmax::test
