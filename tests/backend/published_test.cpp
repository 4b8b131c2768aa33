// The presets against the outputs of the original programs. See data/published/README.md.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "arrays/npy.h"
#include "arrays/npz.h"
#include "backend/harness.h"
#include "backend/tolerances.h"
#include "model_files/filter_file.h"
#include "model_files/model_file.h"

namespace hmax::test {
namespace {

const std::string kFolder = "data/published/";
using Names = std::vector<std::string>;
const Names kNames{"camera", "chelsea", "coffee"};

/// A folder has images of its own, or uses those beside it.
Image load_picture(const std::string& variant, const std::string& name) {
  const std::string own = text(kFolder, variant, '/', name, ".npy");
  const auto reader = open_npy(std::filesystem::exists(own) ? own : kFolder + name + ".npy");
  const Shape shape = reader->shape();
  const int depth = shape.size() == 3 ? 3 : 1;
  const std::vector<float> samples = reader->floats();
  HostBuffer<std::uint8_t> pixels(shape[0] * shape[1] * lanes_of(depth));
  std::fill_n(pixels.data(), pixels.size(), 0);
  for (std::size_t i = 0; i < samples.size(); ++i)
    pixels.data()[i / depth * lanes_of(depth) + i % depth] = static_cast<std::uint8_t>(samples[i]);
  return {std::move(pixels), {static_cast<int>(shape[0]), static_cast<int>(shape[1])}, depth};
}

Model preset(const std::string& name, const std::string& dictionary,
             const std::vector<std::string>& settings = {}) {
  ModelSpec request{name};
  if (!dictionary.empty()) request.dictionaries = {kFolder + dictionary};
  for (const std::string& assignment : settings) request.settings.push_back({assignment});
  Model model = load(request);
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
    std::vector<float> actual(result.band(1, b).begin(), result.band(1, b).end());
    if (!path.starts_with(kFolder + "colour-do")) {
      CHECK(largest_error(actual, expected) <= kPromised);
      continue;
    }
    const float greatest = std::ranges::max(expected);
    for (std::vector<float>* values : {&actual, &expected}) {
      for (float& value : *values) value /= greatest;
    }
    CHECK(largest_error(actual, expected) <= kOfBandMaximum);
  }
}

/// `c1` and `c2` end the names of the expected files; `c1` is empty where there is none.
void check(const Model& model, const std::string& variant, const std::string& c1,
           const std::string& c2, const Names& names = kNames) {
  std::vector<Image> images;
  images.reserve(names.size());
  for (const std::string& name : names) images.push_back(load_picture(variant, name));
  for (const BackendUnderTest& backend : backends_under_test()) {
    const auto results =
        run(*backend.make(model), model, images, {model.find("c2"), model.find("c1")});
    for (std::size_t i = 0; i < names.size(); ++i) {
      INFO(backend.name, ", ", names[i]);
      const std::string stem = text(kFolder, variant, '/', names[i]);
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

TEST_CASE("serre2007-torch gives the C1 and C2 of pytorch_hmax") {
  check(preset("serre2007-torch", "serre2007/dictionary.mat"), "serre2007-torch", ".c1.npz",
        ".c2.npy", {"camera", "coffee"});
}

// These take too long under the emulator's sanitizers, which see their kernels in other tests.
TEST_SUITE_BEGIN("large");

const Names kColourNames{"astronaut", "cat", "coffee"};

TEST_CASE("colour-so gives the original's C1 and C2") {
  check(preset("colour-so", "colour-so/dictionary.mat"), "colour-so", ".c1.npz", ".c2.npy",
        kColourNames);
}

TEST_CASE("colour-do gives the original's C1 and C2") {
  check(preset("colour-do", "colour-do/dictionary.txt"), "colour-do", ".c1.npz", ".c2.npy",
        kColourNames);
}

TEST_CASE("colour-do with four angles gives the original's C1 and C2") {
  check(
      preset("colour-do", "colour-do/dictionary_4angles.txt",
             {"opponents.gabor.orientations=90,45,0,-45", "edges.gabor.orientations=90,45,0,-45"}),
      "colour-do", ".c1_4angles.npz", ".c2_4angles.npy", kColourNames);
}

TEST_CASE("riesenhuber1999 gives the original's C1 and C2") {
  const Names names{"camera", "cat", "coffee", "wire"};
  check(preset("riesenhuber1999", ""), "riesenhuber1999", ".c1.npz", ".c2.npy", names);
  check(preset("riesenhuber1999", "", {"s1.filters=builtin:riesenhuber1999-rotated"}),
        "riesenhuber1999", "", ".c2_rotated.npy", names);
}

TEST_SUITE_END();

/// The file may hold only the first of them.
void check_filters(const ModelSpec& request, const std::string& stage, int depth,
                   const std::string& file, int count) {
  CAPTURE(file);
  const FilterBank expected = read_filters({kFolder + file}, depth);
  const Model model = load(request);
  const auto actual = load_bank(model.stages[model.find(stage)], depth);
  REQUIRE(actual->size() == count);
  for (int i = 0; i < expected.size(); ++i)
    CHECK(largest_error(actual->values(i), expected.values(i)) <= kFilterValues);
}

TEST_CASE("opponent filters, second derivatives and combinations are the originals'") {
  check_filters({"colour-so"}, "s1", 3, "colour-so/s1_filters_size7.txt", 16 * 16);
  check_filters({"riesenhuber1999"}, "s1", 1, "riesenhuber1999/s1_filters.txt", 48);
  check_filters({"riesenhuber1999", {"s1=builtin:riesenhuber1999-rotated"}}, "s1", 1,
                "riesenhuber1999/s1_filters_rotated.txt", 48);
  check_filters({"riesenhuber1999"}, "s2", 4, "riesenhuber1999/dictionary.txt", 256);
}

TEST_CASE("each preset generates the original's S1 filters") {
  for (const auto& [name, file] :
       std::map<std::string, std::string>{{"cbcl", "cbcl/s1_filters.txt"},
                                          {"serre2007", "serre2007/s1_filters.txt"},
                                          {"mutch2008-base", "mutch2008/s1_filters_base.txt"},
                                          {"mutch2008", "mutch2008/s1_filters_full.txt"}}) {
    const std::string path = kFolder + file;
    CAPTURE(path);
    const FilterBank expected = read_filters({path}, 1);
    const auto actual = load_bank(load({name}).stages[1], 1);
    REQUIRE(actual->size() == expected.size());
    for (int i = 0; i < expected.size(); ++i) {
      CHECK(largest_error(actual->values(i), expected.values(i)) <= kFilterValues);
    }
  }
}

}  // namespace
}  // namespace hmax::test
