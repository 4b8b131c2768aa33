// The stages that filter a whole plane, on each instruction set.
#include "backend/against_reference.h"

namespace hmax::test {

TEST_CASE("stages that filter a plane match the reference on any size") {
  Random random(33);
  for (int trial = 0; trial < 24; ++trial) {
    CAPTURE(trial);
    const std::vector<double> wavelengths{2 + 4 * random.uniform(), 6 + 6 * random.uniform()};
    std::vector<double> angles(random.between(1, 10));
    for (double& angle : angles) angle = 720 * random.uniform() - 360;
    const LocalContrast contrast{trial % 2 == 0 ? std::optional(255.0) : std::nullopt,
                                 random.between(0, 30), 1 + 20 * random.uniform()};
    const Fourier fourier{.wavelength = wavelengths,
                          .orientations = angles,
                          .tuning = trial % 3 == 0 ? Tuning::polar : Tuning::gabor,
                          .envelope = 0.4 + random.uniform(),
                          .padding = random.between(0, 9),
                          .block = random.between(1, 3),
                          .origin = random.between(0, 4),
                          .step = random.between(1, 7)};
    const Wavelets wavelets{.wavelength = wavelengths,
                            .orientations = angles,
                            .step = {random.between(1, 6), random.between(1, 14)}};
    Flatten flatten;
    random.shuffle(flatten.order);
    const Model model{.stages = {{"contrast", contrast},
                                 {"wavelets", wavelets, {.offset = 1}, {kInputName}},
                                 {"fourier", fourier, {}, {kInputName}},
                                 {"row", flatten}}};
    check_all_layers(model, scenes(random, 8, 50));
  }
}

TEST_CASE("a plane of a single unit can be filtered") {
  Random random(1);
  const Model model{
      .stages = {{"mean", GlobalPool{}}, {"contrast", LocalContrast{}}, {"fourier", Fourier{}}}};
  check_all_layers(model, scenes(random, 8, 20));
}

}  // namespace hmax::test
