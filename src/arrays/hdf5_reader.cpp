// The datasets and attributes of an HDF5 file.
#include <algorithm>

#include "arrays/hdf5_array.h"
#include "arrays/hdf5_arrays.h"
#include "arrays/hdf5_file.h"
#include "arrays/mat73.h"
#include "core/message.h"
#include "hmax/error.h"

namespace hmax {
namespace {

using hdf5::Handle;

constexpr const char* kDamaged = "this is not an HDF5 file, or it is damaged or cut short";
constexpr int kDeepestNesting = 64;

struct Link {
  std::string name;
  H5L_type_t kind;
};

class Hdf5File final : public hdf5::OpenFile {
 public:
  explicit Hdf5File(const std::filesystem::path& path) : OpenFile(path, kDamaged) { list(""); }

  bool has(const std::string& array) const override {
    return ArrayFile::has(array) || H5Iget_type(*object_at(array)) == H5I_DATASET;
  }

  std::vector<ArrayReader::Member> attributes() const override {
    std::vector<ArrayReader::Member> all;
    for (const std::vector<std::string>* paths : {&groups_, &names_}) {
      for (const std::string& path : *paths) {
        const Handle object = object_at(path);
        for (const std::string& attribute : hdf5::attributes_of(object)) {
          const std::string name = joined(path, attribute);
          const Handle opened(H5Aopen(*object, attribute.c_str(), H5P_DEFAULT));
          all.push_back({0, name, hdf5::open_array(opened, name_ + ": " + name)});
        }
      }
    }
    return all;
  }

 private:
  static std::string joined(const std::string& group, const std::string& name) {
    return group.empty() ? name : group + '/' + name;
  }

  Handle object_at(const std::string& path) const {
    return Handle(H5Oopen(*file_, ('/' + path).c_str(), H5P_DEFAULT));
  }

  /// At any depth, but not beyond a soft or external link.
  std::vector<Link> links_in(const std::string& group) const {
    std::vector<Link> links;
    const auto add = [](hid_t, const char* name, const H5L_info_t* link, void* found) -> herr_t {
      const Link& added =
          static_cast<decltype(links)*>(found)->emplace_back(Link{name, link->type});
      return std::ranges::count(added.name, '/') < kDeepestNesting ? 0 : 1;
    };
    const herr_t status = H5Lvisit(*object_at(group), H5_INDEX_NAME, H5_ITER_INC, add, &links);
    if (status == 0) return links;
    throw UsageError(
        name_ + ": " +
        (status < 0 ? kDamaged : text("its groups are over ", kDeepestNesting, " deep")));
  }

  /// A soft link is a second name, and is listed only if it leads nowhere. Of groups in other
  /// files, those are listed that this file itself links to.
  void list(const std::string& group) {
    groups_.push_back(group);
    for (const auto& [name, kind] : links_in(group)) {
      if (name.starts_with("#refs#")) continue;  // The insides of MATLAB's cells.
      const std::string path = joined(group, name);
      const Handle object = object_at(path);
      const H5I_type_t type = H5Iget_type(*object);
      if (!object || (type == H5I_DATASET && kind != H5L_TYPE_SOFT)) names_.push_back(path);
      if (type == H5I_GROUP && kind == H5L_TYPE_HARD) groups_.push_back(path);
      if (type == H5I_GROUP && kind == H5L_TYPE_EXTERNAL && group.empty()) list(path);
    }
  }

  /// Empty unless MATLAB or Octave has marked it, whose axes are stored in reverse.
  std::string matlab_class(const std::string& array, const Handle& dataset) const {
    if (!array.ends_with("/value")) return hdf5::text_attribute(dataset, kClassAttribute);
    const std::string group = array.substr(0, array.rfind('/'));
    if (H5Aexists(*object_at(group), "OCTAVE_NEW_FORMAT") <= 0)
      return hdf5::text_attribute(dataset, kClassAttribute);
    const std::string type = string(group + "/type");
    if (type.ends_with("string")) return "char";
    return type.starts_with("bool") ? "logical" : "double";
  }

  std::unique_ptr<ArrayReader> open_existing(const std::string& array) const override {
    const std::string name = name_ + ": " + array;
    const Handle dataset = object_at(array);
    if (!dataset) {
      throw UsageError(text(name,
                            ": it is a link to what is missing, or is damaged, or needs a "
                            "later HDF5 than ",
                            H5_VERS_MAJOR, '.', H5_VERS_MINOR));
    }
    const std::string kind = matlab_class(array, dataset);
    return kind.empty() ? hdf5::open_array(dataset, name)
                        : hdf5::open_matlab_variable(dataset, kind, name);
  }

  std::vector<std::string> groups_;
};

}  // namespace

std::unique_ptr<ArrayFile> open_hdf5(const std::filesystem::path& path) {
  return std::make_unique<Hdf5File>(path);
}

}  // namespace hmax
