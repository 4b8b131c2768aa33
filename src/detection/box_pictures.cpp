#include "detection/box_pictures.h"

#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <set>

#include "draw/boxes.h"
#include "engine/engine.h"
#include "image/format.h"
#include "system/cpus.h"
#include "system/memory.h"
#include "system/unicode.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

/// The image's own, or if those do not tell the images apart, with their numbers before them.
std::vector<std::string> picture_names(const ImageSource& images) {
  constexpr std::size_t kLongestStem = 200;
  std::vector<std::string> names;
  std::set<std::string> distinct;
  for (std::int64_t i = 0; i < images.count(); ++i) {
    const fs::path name = images.name(i);
    const std::string stem =
        (has_image_extension(name.string()) ? name.stem() : name.filename()).string();
    names.push_back(valid_utf8(stem.substr(0, kLongestStem)) + "_boxes.png");
    distinct.insert(folded_name(names.back()));
  }
  if (distinct.size() < names.size()) {
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = text(i, '_', names[i]);
  }
  return names;
}

}  // namespace

BoxPictures::BoxPictures(ImageSource& images, const OutputRequest& folder)
    : images_(images), folder_(folder.path), force_(folder.force), names_(picture_names(images)) {
  std::error_code missing;
  if (!fs::exists(folder_, missing)) {
    // A file that could be put in its place says that the folder can be made.
    const Output probe({(folder_ / "").parent_path().string() + ".png", true}, Content::picture);
    return;
  }
  if (!fs::is_directory(folder_, missing)) throw UsageError(folder_.string() + " is not a folder");
  std::set<fs::path> inputs;
  for (std::int64_t i = 0; i < images.count(); ++i)
    inputs.insert(fs::canonical(images.name(i), missing));
  for (const std::string& name : names_) {
    if (const fs::path target = fs::canonical(folder_ / name, missing);
        !missing && inputs.contains(target))
      throw UsageError((folder_ / name).string() + ": a picture would replace an input");
    output_for(name);
  }
}

void BoxPictures::draw(std::span<const ImageBoxes> found, std::span<const Refusal> refused,
                       PixelSettings settings, int threads, Observer& observer) {
  constexpr double kBytesPerPixel = 64;  // To decode, draw and encode, at the most.
  if (std::error_code error; !fs::create_directory(folder_, error) && error)
    throw Error(text("cannot make the folder ", folder_.string(), ": ", cause_of(error)));
  settings.colour = ColourSpace::rgb;
  std::vector<std::int64_t> order = all_indices(images_);
  std::erase_if(order, [&](std::int64_t i) {
    return std::ranges::binary_search(refused, i, {}, &Refusal::index);
  });
  double largest = 1;
  for (const std::int64_t i : order) largest = std::max<double>(largest, images_.extent(i).size());
  const double at_once = std::clamp(memory_budget().bytes / (kBytesPerPixel * largest), 1.0, 64.0);
  images_.arrange(order);
  observer.begin(std::ssize(order), 0);

  using Task = std::pair<std::int64_t, ImageSource::Decode>;
  auto next = order.begin();
  const auto read = [&](tbb::flow_control& flow) -> Task {
    observer.stop_if_cancelled();
    if (next != order.end()) return {*next, images_.read(*next++)};
    flow.stop();
    return {};
  };
  const auto paint = [&](const Task& task) {
    const auto& [index, decode] = task;
    const Image image = decode(settings, [](double, auto) {}).image;
    output_for(names_[index]).write(marked_picture(draw_boxes(image.view(), found[index].boxes)));
    return index;
  };
  with_threads(threads, [&] {
    using enum tbb::filter_mode;
    tbb::parallel_pipeline(static_cast<std::size_t>(at_once),
                           tbb::make_filter<void, Task>(serial_in_order, read) &
                               tbb::make_filter<Task, std::int64_t>(parallel, paint) &
                               tbb::make_filter<std::int64_t, void>(
                                   serial_in_order, [&](auto) { observer.advance(); }));
  });
}

}  // namespace hmax
