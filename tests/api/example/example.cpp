// Prints the size of the first C1 band of a drawn square, and then its C2 features.
#include <hmax/hmax.h>

#include <cstdio>

int main() try {
  std::vector<std::uint8_t> grey(200 * 150, 40);
  for (int i = 0; i < 50 * 50; ++i) grey[(60 + i / 50) * 200 + 70 + i % 50] = 220;

  hmax::ExtractorOptions options;
  options.model = "cbcl";
  options.layers = {"c1", "c2"};
  hmax::Extractor extractor(options);
  const hmax::Features features = extractor.run({grey.data(), 200, 150});

  const hmax::FeatureMap& band = features["c1"].bands[0];
  std::printf("%d %d %d\n", band.depth, band.height, band.width);
  for (const float value : features["c2"].values()) std::printf("%.9g\n", value);
} catch (const hmax::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
