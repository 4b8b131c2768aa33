#pragma once

#include <stdexcept>

namespace hmax {

/// A run failed. The message names the file, the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The options, the model or a filter file are wrong: trying again unchanged cannot succeed.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// One image cannot be read or does not fit the model. Other images are unaffected.
class ImageError : public Error {
 public:
  using Error::Error;
};

}  // namespace hmax
