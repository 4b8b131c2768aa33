#include "sources/containers/archive.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "image/image_file.h"
#include "sources/file_source.h"
#include "system/natural_order.h"
#include "system/unicode.h"

namespace hmax {
namespace {

using Member = ArchiveReader::Member;

/// Folder by folder, as a search of the unpacked archive would go.
bool path_less(std::string_view a, std::string_view b) {
  while (true) {
    const std::string_view first = a.substr(0, a.find('/'));
    const std::string_view second = b.substr(0, b.find('/'));
    if (first != second) return natural_less(first, second);
    if (first.size() == a.size() || second.size() == b.size()) return a.size() < b.size();
    a.remove_prefix(first.size() + 1);
    b.remove_prefix(second.size() + 1);
  }
}

/// Without a slash at the start, and with no "." or ".." but at the start.
std::string tidy(const std::string& name) {
  return portable_name(path_of(name).lexically_normal().relative_path());
}

/// The whole member, of which `start` has been read. Reading past its end tests its checksum.
std::string read_rest(const ArchiveReader::Read& read, std::int64_t size_bytes, std::string start) {
  const std::size_t held = start.size();
  start.resize(std::max<std::size_t>(size_bytes, held) + 1);
  start.resize(held + read(std::as_writable_bytes(std::span(start).subspan(held))));
  if (std::ssize(start) != size_bytes) throw ImageError("its size is not what the archive states");
  return start;
}

std::string read_start(const ArchiveReader::Read& read) {
  std::string start(kSignatureBytes, 0);
  start.resize(read(std::as_writable_bytes(std::span(start))));
  return start;
}

}  // namespace

struct Archive::Listing {
  Frames frames;
  Skipped& skipped;
  /// A later member replaces an earlier one of its name. Hidden ones may be the targets of links.
  std::map<std::string, Item> files;
  std::map<std::string, std::string> links;  ///< With their targets.
};

Archive::Archive(const std::string& path, ContainerKind kind, Frames frames, Skipped& skipped,
                 const Observer& observer)
    : Container(path), reader_(kind == ContainerKind::zip ? open_zip(path) : open_tar(path)) {
  Listing listing{frames, skipped};
  shortfall = reader_->list([&](const Member& member, const ArchiveReader::Read& read) {
    observer.stop_if_cancelled();
    add(member, read, listing);
  });
  reader_->rest();
  follow_links(listing);
  while (!listing.files.empty()) {
    auto file = listing.files.extract(listing.files.begin());
    const auto skips = [&](const std::string& part) { return part != ".." && skipped.skips(part); };
    if (std::ranges::any_of(split(file.key(), '/'), skips)) continue;
    items_.emplace_back(std::move(file.mapped())).name = std::move(file.key());
  }
  std::ranges::sort(items_, path_less, &Item::name);
  find_wrapping_folder();
}

void Archive::add(const Member& member, const ArchiveReader::Read& read, Listing& listing) const {
  const std::string name = tidy(member.name);
  listing.files.erase(name);
  listing.links.erase(name);
  if (member.link != Member::Link::none) {
    const std::filesystem::path folder = std::filesystem::path(name).parent_path();
    const bool is_beside = member.link == Member::Link::from_its_folder;
    listing.links[name] = is_beside
                              ? portable_name((folder / path_of(member.target)).lexically_normal())
                              : tidy(member.target);
    return;
  }
  Item item{.size_bytes = member.size_bytes, .place = member.place, .fingerprint = member.digest};
  const bool is_named = has_image_extension(name);
  try {
    const bool must_look = !is_named || listing.frames == Frames::all || !reader_->can_seek();
    const std::string start = must_look ? read_start(read) : "";
    if (!is_named && listing.skipped.skips_content(name, start, listing.frames)) return;
    if (listing.frames == Frames::all) item.kind = kind_of(name, start, Frames::all);
    if (!reader_->can_seek() && item.kind != ContainerKind::video) {
      if (!identify_format(start)) ImageFile{start};  // It says what the file is instead.
      require_room_to_read(static_cast<double>(item.size_bytes));
      const std::string bytes = read_rest(read, item.size_bytes, start);
      item.fingerprint = hash_bytes(bytes_of(bytes));
      item.extent = ImageFile(bytes).extent();
    }
  } catch (const ImageError& error) {
    item.refusal = error.what();
  }
  listing.files[name] = std::move(item);
}

/// Only within the archive. As on a disk, a link that leads nowhere is refused if it could be an
/// image or a folder.
void Archive::follow_links(Listing& listing) {
  constexpr int kLongestChain = 40;
  for (auto [name, target] : listing.links) {
    for (int step = 0; step < kLongestChain && listing.links.contains(target); ++step)
      target = listing.links[target];
    if (const auto found = listing.files.find(target); found != listing.files.end()) {
      listing.files[name] = found->second;
    } else if (has_image_extension(name) || extension_of(name).empty()) {
      listing.files[name].refusal =
          text("it is a link to ", excerpt(target), ", which is no image in the archive");
    } else {
      ++listing.skipped.non_images;
    }
  }
}

/// `tar cf set.tar set` puts a folder around the classes. One that holds images alone may be a
/// class itself, unless it has the archive's name.
void Archive::find_wrapping_folder() {
  if (items_.empty()) return;
  const std::string folder = items_[0].name.substr(0, items_[0].name.find('/') + 1);
  const auto is_within = [&](const Item& item) { return item.name.starts_with(folder); };
  const auto is_deep = [&](const Item& item) {
    return item.name.find('/', folder.size()) != std::string::npos;
  };
  if (std::ranges::all_of(items_, is_within) &&
      (folder == archive_stem(file_name()) + '/' || std::ranges::any_of(items_, is_deep))) {
    wrapping_ = folder.size();
  }
}

std::optional<std::int64_t> Archive::find(const std::string& item) const {
  const std::string name = tidy(item);
  const auto found = std::ranges::lower_bound(items_, name, path_less, &Item::name);
  if (found == items_.end() || found->name != name) return std::nullopt;
  return found - items_.begin();
}

std::string Archive::label(std::int64_t index) const {
  std::string_view name = std::string_view(items_[index].name).substr(wrapping_);
  while (name.starts_with("../")) name.remove_prefix(3);
  const std::size_t slash = name.find('/');
  return std::string(slash == std::string_view::npos ? "" : name.substr(0, slash));
}

Archive::Bytes Archive::unpack(const Item& item) const {
  if (!item.refusal.empty()) throw ImageError(item.refusal);
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!reader_->can_seek()) {
    lock.lock();
    if (latest_place_ == item.place) return latest_;
  }
  require_room_to_read(static_cast<double>(item.size_bytes));
  Bytes bytes;
  as_image_error(file_name(), [&] {
    reader_->read(item.place, [&](const ArchiveReader::Read& read) {
      const std::string start = read_start(read);
      // What is no image is not unpacked, however large it says it is.
      const bool is_wanted = item.kind || identify_format(start);
      bytes = std::make_shared<const std::string>(
          is_wanted ? read_rest(read, item.size_bytes, start) : start);
    });
  });
  if (lock) std::tie(latest_place_, latest_) = std::pair(item.place, bytes);
  return bytes;
}

Extent2 Archive::extent(std::int64_t index) const {
  const Item& item = items_[index];
  return item.extent ? *item.extent : ImageFile(*unpack(item)).extent();
}

Hash Archive::fingerprint(std::int64_t index) const {
  const Item& item = items_[index];
  try {
    return item.fingerprint ? *item.fingerprint : hash_bytes(bytes_of(*unpack(item)));
  } catch (const ImageError&) {
    return {};
  }
}

ImageSource::Decode Archive::read(std::int64_t index) {
  const Item& item = items_[index];
  const Bytes in_order = reader_->can_seek() ? nullptr : unpack(item);
  return [this, &item, in_order](PixelSettings settings, const Claim& claim) {
    claim(static_cast<double>(item.size_bytes), std::nullopt);
    const Bytes bytes = in_order ? in_order : unpack(item);
    return decode_file(*bytes, item.fingerprint ? *item.fingerprint : hash_bytes(bytes_of(*bytes)),
                       settings, claim);
  };
}

void Archive::rest() const {
  reader_->rest();
  const std::scoped_lock lock(mutex_);
  latest_place_ = -1;
  latest_.reset();
}

StoredFile Archive::file_of(std::int64_t index) const {
  return {name(index), [this, index] {
            File file = File::scratch(name(index));
            file.write_at(0, bytes_of(*unpack(items_[index])));
            return file;
          }};
}

}  // namespace hmax
