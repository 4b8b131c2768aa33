#include "model/fourier_transform.h"

#include <algorithm>
#include <unsupported/Eigen/FFT>

namespace hmax {

ComplexPlane fourier_transform(ComplexPlane plane, Extent2 extent) {
  Eigen::FFT<double> fft;
  const auto transform_lines = [&](int length) {
    ComplexPlane line(length);
    for (auto first = plane.begin(); length > 1 && first != plane.end(); first += length) {
      fft.fwd(line.data(), &*first, length);
      std::ranges::copy(line, first);
    }
  };
  transform_lines(extent.width);
  using Matrix = Eigen::Map<Eigen::MatrixXcd>;
  Matrix(plane.data(), extent.height, extent.width) =
      Matrix(plane.data(), extent.width, extent.height).transpose().eval();
  transform_lines(extent.height);
  return plane;
}

}  // namespace hmax
