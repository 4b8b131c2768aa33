// Text between Python and C++. A file's name need not be UTF-8, so this takes the place of
// nanobind's own conversion, and treats stray bytes as os.fsdecode does.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

template <>
struct nanobind::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const auto encoded =
        steal<bytes>(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"));
    if (!encoded.is_valid()) {
      PyErr_Clear();
      return false;
    }
    value.assign(encoded.c_str(), encoded.size());
    return true;
  }

  static handle from_cpp(const std::string& text, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
  }
};
