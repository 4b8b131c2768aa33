#pragma once

#include <clocale>
#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace hmax {

/// While it lives, a library that respells text for the thread's locale leaves UTF-8 alone. On
/// Windows that holds throughout, by the locale that `prepare_process` sets.
class PlainLocale {
#ifndef _WIN32
 public:
  PlainLocale() {
    static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
    before_ = uselocale(kPlain);
  }
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;
  ~PlainLocale() {
    uselocale(before_);
  }

 private:
  locale_t before_;
#endif
};

}  // namespace hmax
