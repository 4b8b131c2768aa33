// Who reads whom, and the checks on a model.
#include <doctest/doctest.h>

#include "backend/harness.h"
#include "model/validate.h"

namespace hmax::test {
namespace {

using Stages = std::vector<int>;

/// c0 - s1 - c1 - s2 - c2, with `edges` beside c1 and `coarse` beside c2.
Model branching() {
  Random random(1);
  Model model = front_end(6, 4, 8, 3);
  model.stages.push_back({"edges", GlobalPool{}, {}, {"s1"}});
  const Filter s2{.response = ResponseKind::distance,
                  .bank = random_bank(random, {{4, 2, 2}, {4, 3, 3}}, 7, 0, 1)};
  model.stages.push_back({"s2", s2, {}, {"c1"}});
  model.stages.push_back({"c2", GlobalPool{}});
  model.stages.push_back({"coarse", GlobalPool{.grids = {1, 2}}, {}, {"s2"}});
  return model;
}

TEST_CASE("a stage reads the one before, unless it names another") {
  const Model model = branching();
  CHECK(model.input_of(0) == kInputStage);
  CHECK(model.input_of(model.find("c2")) == model.find("s2"));
  CHECK(model.input_of(model.find("s2")) == model.find("c1"));
  CHECK(model.readers_of(kInputStage) == Stages{0});
  CHECK(model.readers_of(model.find("s1")) == find_stages(model, {"c1", "edges"}));
  CHECK(model.readers_of(model.find("edges")).empty());
  CHECK(dictionary_stage(model) == model.find("s2"));
}

TEST_CASE("an export needs its own branch alone") {
  const Model model = branching();
  CHECK(model.needed_for(find_stages(model, {"edges"})) == Stages{0, 1, 3});
  CHECK(model.needed_for(find_stages(model, {"coarse", "c0"})) == Stages{0, 1, 2, 4, 6});
}

TEST_CASE("every submodel keeps what each of its stages reads") {
  const Model whole = branching();
  const auto input_name = [](const Model& model, int stage) -> std::string {
    const int input = model.input_of(stage);
    return input == kInputStage ? kInputName : model.stages[input].name;
  };
  for (int first = 0; first < std::ssize(whole.stages); ++first) {
    for (int second = 0; second < first; ++second) {
      const Submodel part(whole, Stages{first, second});
      CHECK(part.model.stages[part.stages[0]].name == whole.stages[first].name);
      CHECK(part.model.stages[part.stages[1]].name == whole.stages[second].name);
      for (int s = 0; s < std::ssize(part.model.stages); ++s)
        CHECK(input_name(part.model, s) ==
              input_name(whole, whole.find(part.model.stages[s].name)));
    }
  }
}

TEST_CASE("a layer's type follows from its own branch") {
  const Model model = branching();
  const auto type = [&](const std::string& name) {
    const LayerType found = validate(model)[model.find(name)];
    return std::tuple(found.depth, found.bands, found.best);
  };
  CHECK(type("s1") == std::tuple(4, 6, Best::largest));
  CHECK(type("c1") == std::tuple(4, 3, Best::largest));
  CHECK(type("edges") == std::tuple(4, 1, Best::largest));
  CHECK(type("s2") == std::tuple(7, 3, Best::smallest));
  CHECK(type("coarse") == std::tuple(7, 2, Best::smallest));
}

TEST_CASE("a model that was never JSON meets every check") {
  Model model = branching();
  Stage& s2 = model.stages[model.find("s2")];
  const char* cause = "";
  SUBCASE("a later input") {
    s2.from = {"c2"};
    cause = "s2: it reads \"c2\", which is not an earlier stage";
  }
  SUBCASE("two inputs") {
    s2.from = {"c1", "s1"};
    cause = "s2: it can read only one stage";
  }
  SUBCASE("a repeated name") {
    model.stages.back().name = "edges";
    cause = "edges: an earlier stage has this name";
  }
  SUBCASE("settings that contradict each other") {
    s2.filter()->contrast = 0.1;
    cause = "need a normalized dot response";
  }
  SUBCASE("filters of another depth") {
    s2.from = {"c0"};
    cause = "have depth 4, but c0 has depth 1";
  }
  SUBCASE("grey filters on colour") {
    model.input.colour = ColourSpace::rgb;
    cause = "have depth 1, but c0 has depth 3";
  }
  SUBCASE("inhibition of distances") {
    s2.activation.inhibit = 0.5;
    cause = "stage s2: \"inhibit\" needs a response where a large value is a good match";
  }
  SUBCASE("more scales than there are") {
    std::get<LocalPool>(model.stages[2].operation).scales = {7};
    cause = "it pools 7 scales, but its input has 6";
  }
  SUBCASE("a pyramid of a layer") {
    model.stages.back().operation = Pyramid{};
    cause = "a pyramid must read the image";
  }
  CHECK_THROWS_WITH_AS(validate(model), doctest::Contains(cause), UsageError);
}

}  // namespace
}  // namespace hmax::test
