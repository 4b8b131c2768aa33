#include <doctest/doctest.h>

#include "cuda/emulator/control.h"
#include "cuda/scene.h"

namespace hmax::test {

TEST_CASE("the margin holds for near ties under the worst rounding") {
  // The windows of this image nearly repeat, so their distances differ by less than halves resolve.
  Random random(8);
  const Extent2 extent{24, 45};
  HostBuffer<float> pixels(extent.size());
  for (int i = 0; i < extent.size(); ++i) {
    const int phase = i / extent.width % 5 * 7 + i % extent.width % 7;
    pixels.data()[i] = static_cast<float>(phase * phase % 37 / 37.0 + 1e-4 * random.uniform());
  }
  const Image image(std::move(pixels), extent);
  const Model rivals = five_stages(4, distances_to(grouped_bank({{{4, 8, 8}, 64}}, random)));
  Batch batch(rivals, {&image, 1});
  const Output exact = batch.run(*open_card(rivals, "float32"))[0];

  Profile profile;
  const auto wrong_values = [&](emulator::TensorRounding rounding) {
    emulator::settings().rounding = rounding;
    const Output screened = batch.run(*open_card(rivals), &profile)[0];
    emulator::reset();
    int wrong = 0;
    for (std::size_t i = 0; i < exact.row.size(); ++i)
      wrong += screened.row[i] == doctest::Approx(exact.row[i]).epsilon(1e-6) ? 0 : 1;
    return wrong;
  };
  CHECK(wrong_values(emulator::TensorRounding::worst) == 0);
  CHECK(profile.windows_measured < profile.windows / 16);
  // So these rivals are close enough to show a margin that is too narrow.
  CHECK(wrong_values(emulator::TensorRounding::excessive) > 0);
}

}  // namespace hmax::test
