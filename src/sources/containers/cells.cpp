#include "sources/containers/cells.h"

#include "core/option_names.h"
#include "sources/containers/stack_arrays.h"
#include "sources/image_layout.h"

namespace hmax {
namespace {

class Cells final : public FrameContainer {
 public:
  Cells(const std::string& path, std::string array, std::string axes)
      : FrameContainer(StoredFile::on_disk(path)),
        array_(std::move(array)),
        axes_(std::move(axes)) {
    if (axes_.find('N') != std::string::npos)
      throw UnclearStack(text("each cell is one image, so ", option_name("axes"), " takes no N"));
    const std::scoped_lock lock(reading_stacks);
    count_ = std::ssize(open().cells);
    open_.reset();
  }

  std::int64_t count() const override { return count_; }

  Extent2 extent(std::int64_t index) const override {
    const std::scoped_lock lock(reading_stacks);
    return as_image_error(file_name(), [&] { return layout_of(cell(index)).extent; });
  }

  Decode read(std::int64_t index) override {
    const std::scoped_lock lock(mutex_, reading_stacks);
    return as_image_error(file_name(), [&] {
      const ImageLayout layout = layout_of(cell(index));
      require_room_to_read(static_cast<double>(layout.size_bytes()));
      std::vector<std::byte> bytes(layout.size_bytes());
      const std::unique_ptr<StoredArray> stored = cell(index).stored();
      stored->read(0, 0, stored->layout().sides[0], bytes);
      return decode_later(layout.raster_of(bytes), fingerprint_or_throw(index));
    });
  }

 private:
  struct Open {
    std::unique_ptr<ArrayFile> file;
    std::vector<ArrayReader::Member> cells;
  };

  Open& open() const {
    if (open_) return *open_;
    auto opened = std::make_unique<Open>(Open{open_arrays(file_name())});
    opened->cells = opened->file->open(array_)->members();
    if (opened->cells.empty() || !opened->cells[0].field.empty())
      throw ImageError(array_ + " is empty, or a struct; images are numbers, or cells of them");
    if (count_ > 0 && std::ssize(opened->cells) != count_) throw ImageError("it has changed");
    return *(open_ = std::move(opened));
  }

  ArrayReader& cell(std::int64_t index) const { return *open().cells[index].array; }

  ImageLayout layout_of(ArrayReader& image) const {
    const std::string usual = image.shape().size() == 2 ? "HW" : "HWC";
    if (axes_.empty() && !may_be_images(image.shape(), usual))
      throw ImageError(text("its shape is [", join(image.shape()), "], and not that of one image"));
    const std::string axes = stored_axes(image, axes_.empty() ? usual : axes_);
    const StoredArray::Layout stored = image.stored()->layout();
    return ImageLayout::of(stored.sides, axes, stored.stored, stored.declared);
  }

  /// A file may have several cell arrays.
  std::uint64_t number(std::int64_t index) const override {
    return index + static_cast<std::int64_t>(hash_bytes(bytes_of(array_ + axes_)).low / 4);
  }

  void close() const override {
    const std::scoped_lock lock(reading_stacks);
    open_.reset();
  }

  std::string array_;
  std::string axes_;
  std::int64_t count_ = 0;
  mutable std::unique_ptr<Open> open_;
};

}  // namespace

std::unique_ptr<Container> open_cells(const std::string& path, const std::string& array,
                                      const std::string& axes) {
  return std::make_unique<Cells>(path, array, axes);
}

}  // namespace hmax
