// What plain HDF5 files and MATLAB's have in common.
#pragma once

#include <filesystem>

#include "arrays/array.h"
#include "arrays/hdf5_handle.h"
#include "system/crash_note.h"

namespace hmax::hdf5 {

/// Whether its file is large enough for what a dataset declares.
bool is_plausible(const Handle& dataset);

/// As MATLAB sees it. `kind` is its class there, and `name` is for messages.
std::unique_ptr<ArrayReader> open_matlab_variable(const Handle& object, const std::string& kind,
                                                  std::string name);

class OpenFile : public ArrayFile {
 public:
  const std::string& name() const final { return name_; }
  const std::vector<std::string>& names() const final { return names_; }

 protected:
  OpenFile(const std::filesystem::path& path, const char* if_damaged);

  std::string name_;
  CrashNote crash_note_;
  Handle file_;
  std::vector<std::string> names_;
};

}  // namespace hmax::hdf5
