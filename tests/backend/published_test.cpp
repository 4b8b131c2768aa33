// The presets against the outputs of the original programs. See data/published/README.md.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "arrays/npy.h"
#include "arrays/npz.h"
#include "backend/harness.h"
#include "backend/tolerances.h"
#include "formats/filter_file.h"
#include "formats/model_file.h"

namespace hmax::test {
namespace {

const std::string kFolder = "data/published/";
const std::array<std::string, 3> kNames{"camera", "chelsea", "coffee"};

Image load(const std::string& name) {
  const auto reader = open_npy(kFolder + name + ".npy");
  const Extent2 extent{static_cast<int>(reader->shape()[0]), static_cast<int>(reader->shape()[1])};
  const std::vector<float> grey = reader->floats();
  return paint<std::uint8_t>(extent, [&](int y, int x) { return grey[y * extent.width + x]; });
}

Model preset(const std::string& name, const std::string& dictionary,
             const std::vector<std::string>& settings = {}) {
  ModelRequest request{name, {kFolder + dictionary}};
  for (const std::string& assignment : settings) request.settings.push_back({assignment});
  Model model = read_model(request);
  load_banks_for(model, find_stages(model, {}), [](const std::string& warning) { FAIL(warning); });
  return model;
}

void check_c1(const Result& result, const std::string& path) {
  const auto archive = open_npz(path);
  const std::vector<Band>& bands = result.plan.exported(1).bands;
  REQUIRE(archive->names().size() == bands.size());
  for (int b = 0; b < std::ssize(bands); ++b) {
    CAPTURE(b);
    const auto reader = archive->open("band" + std::to_string(b));
    const Extent3 extent = bands[b].extent();
    REQUIRE(reader->shape() == Shape{extent.depth, extent.height, extent.width});
    std::vector<float> expected = reader->floats();
    const auto is_unknown = [](float value) { return std::isnan(value); };
    CHECK(std::ranges::count_if(expected, is_unknown) ==
          extent.size() - bands[b].slot.extent.size());
    std::ranges::replace_if(expected, is_unknown, 0.0F);
    CHECK(largest_error(result.band(1, b), expected) <= kPromised);
  }
}

/// `c1` and `c2` end the names of the expected files; `c1` is empty where there is none.
void check(const Model& model, const std::string& variant, const std::string& c1,
           const std::string& c2) {
  std::vector<Image> images;
  images.reserve(kNames.size());
  for (const std::string& name : kNames) images.push_back(load(name));
  for (const BackendUnderTest& backend : backends_under_test()) {
    const auto results =
        run(*backend.make(model), model, images, {model.find("c2"), model.find("c1")});
    for (std::size_t i = 0; i < kNames.size(); ++i) {
      INFO(backend.name, ", ", kNames[i]);
      const std::string stem = text(kFolder, variant, '/', kNames[i]);
      CHECK(largest_error(results[i].layer(0), open_npy(stem + c2)->floats()) <= kPromised);
      if (!c1.empty()) check_c1(results[i], stem + c1);
    }
  }
}

TEST_CASE("cbcl gives the original's C1 and C2") {
  check(preset("cbcl", "cbcl/dictionary.txt"), "cbcl", ".c1.npz", ".c2.npy");
  check(preset("cbcl", "cbcl/dictionary.txt", {"c1.scale_step=1"}), "cbcl", "",
        ".c2_scalestep1.npy");
}

TEST_CASE("serre2007 gives the original's C1 and C2") {
  check(preset("serre2007", "serre2007/dictionary.txt"), "serre2007", ".c1.npz", ".c2.npy");
  check(preset("serre2007", "serre2007/dictionary.mat", {"s1.keep_borders=true"}), "serre2007", "",
        ".c2_borders.npy");
}

TEST_CASE("mutch2008-base gives the original's C1 and C2") {
  check(preset("mutch2008-base", "mutch2008/dictionary_base.txt"), "mutch2008", ".c1_base.npz",
        ".c2_base.npy");
}

TEST_CASE("mutch2008 gives the original's C1 and C2") {
  check(preset("mutch2008", "mutch2008/dictionary_full.npz"), "mutch2008", ".c1_full.npz",
        ".c2_full.npy");
}

TEST_CASE("each preset generates the original's S1 filters") {
  for (const auto& [name, file] :
       std::map<std::string, std::string>{{"cbcl", "cbcl/s1_filters.txt"},
                                          {"serre2007", "serre2007/s1_filters.txt"},
                                          {"mutch2008-base", "mutch2008/s1_filters_base.txt"},
                                          {"mutch2008", "mutch2008/s1_filters_full.txt"}}) {
    const std::string path = kFolder + file;
    CAPTURE(path);
    const FilterBank expected = read_filters(path, 1);
    const auto actual = load_bank(read_model({name}).stages[1], 1);
    REQUIRE(actual->size() == expected.size());
    for (int i = 0; i < expected.size(); ++i) {
      CHECK(largest_error(actual->values(i), expected.values(i)) <= kFilterValues);
    }
  }
}

}  // namespace
}  // namespace hmax::test
