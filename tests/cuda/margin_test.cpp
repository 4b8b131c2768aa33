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
  const auto foreign = grouped_bank({{{4, 8, 8}, 64}}, random);
  const Filter dots{.response = ResponseKind::signed_normalized_dot, .bank = foreign};
  // The cascade's bounds are tight where the basis spans the windows, as it does these.
  const Model native = imprinted_search(image, {4, 8, 8}, 64);

  for (const auto& [rivals, search] : {std::pair{five_stages(4, distances_to(foreign)), "tensor"},
                                       {five_stages(4, dots), "tensor"},
                                       {native, "cascade"}}) {
    Batch batch(rivals, {&image, 1});
    const Output exact = batch.run(*open_card(rivals, "float32"))[0];
    const auto card = open_card(rivals, search);
    Profile profile;
    emulator::settings().rounding = emulator::TensorRounding::worst;
    CHECK(batch.run(*card, &profile)[0] == exact);
    CHECK(profile.windows_measured < profile.windows / 16);
    // So these rivals are close enough to show a margin that is too narrow.
    emulator::settings().rounding = emulator::TensorRounding::excessive;
    CHECK(batch.run(*card)[0] != exact);
    emulator::reset();
  }
}

}  // namespace hmax::test
