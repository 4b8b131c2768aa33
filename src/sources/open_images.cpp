#include "sources/open_images.h"

#include <set>

#include "core/option_names.h"
#include "image/stack_layout.h"
#include "sources/containers/archive.h"
#include "sources/containers/pages.h"
#include "sources/containers/stack.h"
#include "sources/containers/video.h"
#include "system/unicode.h"

namespace hmax {
namespace {

class Gatherer {
 public:
  Gatherer(const InputRequest& request, InputList& list, Observer& observer)
      : request_(request), list_(list), observer_(observer) {}

  std::unique_ptr<JoinedSource> gather() {
    for (InputImage& input : list_.images) {
      observer_.stop_if_cancelled();
      if (const std::optional<ItemName> name = split_item_name(input.path)) {
        refusing(input, [&] { add_named_item(*name, input.label); });
      } else if (const auto kind = kind_of_file(input.path, request_.frames)) {
        refusing(input, [&] { add_container(*kind, input); });
      } else {
        source_->add(std::move(input));
      }
    }
    if (const auto& [fps, average] = request_.video;
        (fps || average) && !kinds_.contains(ContainerKind::video))
      observer_.warn(option_name(fps ? "fps" : "average") +
                     " has no effect, as no input is a whole video");
    if (!request_.stack.empty() && !kinds_.contains(ContainerKind::stack)) {
      observer_.warn(option_name(request_.stack.axes.empty() ? "dataset" : "axes") +
                     " has no effect, as no input is a stack");
    }
    return std::move(source_);
  }

 private:
  /// An input that is of no use becomes one refused item.
  void refusing(const InputImage& input, const std::function<void()>& add) {
    try {
      add();
    } catch (const UnclearStack&) {
      throw;
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      source_->add_refusal(input, cause_without(input.path, error));
    }
  }

  std::unique_ptr<Container> open(ContainerKind kind, StoredFile file, Frames frames,
                                  VideoSampling sampling, Skipped& skipped) {
    using enum ContainerKind;
    if (kind != video || sampling.fps || sampling.average) kinds_.insert(kind);
    if (kind == stack) return open_stack(file.name, request_.stack);
    if (kind == video) return open_video(std::move(file), sampling);
    if (kind == tiff) return open_tiff_pages(std::move(file));
    if (kind == gif) return open_gif_frames(std::move(file));
    return std::make_unique<Archive>(file.name, kind, frames, skipped, observer_);
  }

  /// Null for a TIFF or GIF that is better read as a plain image, if only to be refused as one.
  std::unique_ptr<Container> open_whole(ContainerKind kind, StoredFile file) {
    const bool is_image = kind == ContainerKind::tiff || kind == ContainerKind::gif;
    try {
      auto container = open(kind, std::move(file), request_.frames, request_.video, list_.skipped);
      const bool is_one = container->count() <= 1 && container->shortfall.empty();
      return is_image && is_one ? nullptr : std::move(container);
    } catch (const ImageError&) {
      if (!is_image) throw;
      return nullptr;
    }
  }

  void add_shortfall(const Container& container, const std::string& label) {
    if (!container.shortfall.empty())
      source_->add_refusal({container.file_name(), label}, container.shortfall);
  }

  void add_all(Container& container, const std::string& label) {
    source_->add({&container, 0, container.count(), label});
    add_shortfall(container, label);
  }

  void add_container(ContainerKind kind, const InputImage& input) {
    std::unique_ptr<Container> opened = open_whole(kind, StoredFile::on_disk(input.path));
    if (!opened) return source_->add(input);
    Container& container = source_->keep(std::move(opened));
    if (auto* archive = dynamic_cast<Archive*>(&container))
      return add_archive(*archive, input.label);
    add_all(container, input.label);
  }

  void add_archive(Archive& archive, const std::string& label) {
    const std::string fallback = list_.several_folders ? archive_stem(archive.file_name()) : "";
    std::vector<std::int64_t> holders;  // The members that may hold several images.
    for (std::int64_t i = 0; i < archive.count(); ++i) {
      if (archive.kind(i)) holders.push_back(i);
    }
    std::ranges::sort(holders, {}, [&](std::int64_t i) { return archive.place(i); });
    std::map<std::int64_t, Container*> inner;
    std::map<std::int64_t, std::string> causes;
    for (const std::int64_t i : holders) {
      observer_.stop_if_cancelled();
      try {
        auto opened =
            open_whole(archive.kind(i).value_or(ContainerKind::video), archive.file_of(i));
        if (opened) inner[i] = &source_->keep(std::move(opened), &archive, i);
      } catch (const Error& error) {
        causes[i] = cause_without(archive.name(i), error);
      }
    }
    archive.rest();
    for (std::int64_t i = 0; i < archive.count(); ++i) {
      const auto own_label = [&] {
        return !label.empty() ? label : archive.label(i).empty() ? fallback : archive.label(i);
      };
      if (inner.contains(i)) {
        add_all(*inner[i], own_label());
      } else if (causes.contains(i)) {
        source_->add_refusal({archive.name(i), own_label()}, causes[i]);
      } else {
        source_->add({&archive, i, 1, label, fallback});
      }
    }
    add_shortfall(archive, label);
  }

  /// Each file is opened once, however many of its items are named.
  Container& named(ContainerKind kind, const StoredFile& file, const Archive* archive = nullptr,
                   std::int64_t index = 0) {
    if (const auto failed = failures_.find(file.name); failed != failures_.end())
      throw ImageError(failed->second);
    Container*& container = named_[file.name];
    try {
      Skipped ignored;
      if (container == nullptr)
        container = &source_->keep(open(kind, file, Frames::all, {}, ignored), archive, index);
    } catch (const Error& error) {
      failures_[file.name] = error.what();
      throw;
    }
    return *container;
  }

  void add_named_item(const ItemName& name, const std::string& label) {
    Container* container = &named(name.kind, StoredFile::on_disk(name.file));
    std::optional<std::int64_t> index = container->find(name.item);
    std::string item = name.item;
    const auto* archive = dynamic_cast<const Archive*>(container);
    if (const std::size_t mark = item.rfind('#'); !index && archive && mark != std::string::npos) {
      const std::optional<std::int64_t> member = archive->find(item.substr(0, mark));
      if (const auto kind = member ? archive->kind(*member) : std::nullopt; member && kind) {
        container = &named(*kind, archive->file_of(*member), archive, *member);
        item.erase(0, mark + 1);
        index = container->find(item);
      }
    }
    if (!index) {
      const std::int64_t count = container->count();
      throw ImageError(text(
          "there is no item ", excerpt(item), " among the ", count, " of ", container->file_name(),
          count > 0 ? ", the last of which is " + container->item(count - 1) : ""));
    }
    source_->add({container, *index, 1, label});
  }

  const InputRequest& request_;
  InputList& list_;
  Observer& observer_;
  std::unique_ptr<JoinedSource> source_ = std::make_unique<JoinedSource>();
  std::set<ContainerKind> kinds_;  ///< Those on which the request's options had their effect.
  std::map<std::string, Container*> named_;
  std::map<std::string, std::string> failures_;
};

}  // namespace

std::unique_ptr<JoinedSource> open_images(const InputRequest& request, Observer& observer) {
  if (request.empty())
    throw UsageError("name images or folders, or give " + option_name("list", "FILE"));
  InputList found = list_inputs(request.inputs, request.lists, request.frames);
  std::unique_ptr<JoinedSource> source = Gatherer(request, found, observer).gather();
  if (const std::string note = found.skipped.note(); !note.empty()) observer.note(note);
  if (source->count() == 0) {
    throw UsageError("found no images in " +
                     join(request.inputs.empty() ? request.lists : request.inputs));
  }
  return source;
}

std::unique_ptr<JoinedSource> open_one_image(const std::string& input, const StackChoice& stack,
                                             Observer& observer) {
  if (!split_item_name(input)) File::open(input);
  auto source = open_images({.inputs = {input}, .stack = stack}, observer);
  if (source->count() > 1) {
    throw UsageError(
        text(input, " holds ", source->count(), " images; name one, such as ", source->name(0)));
  }
  return source;
}

}  // namespace hmax
