#include "arrays/mat_reader.h"

#include "arrays/mat5_reader.h"
#include "arrays/mat73.h"
#include "hmax/error.h"

namespace hmax {

std::unique_ptr<ArrayFile> open_mat(const std::filesystem::path& path) {
  using namespace std::string_literals;
  File file = File::open(path);
  std::string version(4, 0);  // Its number, and the byte order.
  if (file.size() >= kMatHeaderBytes)
    file.read_at(kMatHeaderBytes - 4, std::as_writable_bytes(std::span(version)));
  if (version == "\0\2IM"s || version == "\2\0MI"s) return open_mat73(path);
  if (version == "\0\1IM"s) return open_mat5(std::move(file), std::endian::little);
  if (version == "\1\0MI"s) return open_mat5(std::move(file), std::endian::big);
  throw UsageError(path.string() +
                   ": this is not a MATLAB file of version 5 or later (in Octave, use save -v7)");
}

}  // namespace hmax
