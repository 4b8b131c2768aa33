#pragma once

#include <cstdint>
#include <string>

#include "core/message.h"
#include "core/refusal.h"
#include "hmax/error.h"

namespace hmax {

/// Ends work that its observer has cancelled. No output is left half written.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

/// Hears of work as it goes, and can cancel it. This one hears nothing; a front end overrides what
/// it wants. Messages may hold marked options (see option_names.h). Calls come from one thread at a
/// time, except for `cancelled`.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void note(const std::string& /*message*/) {}
  virtual void warn(const std::string& /*message*/) {}

  /// `done` of `total` images need no work. A job may begin again, on further images.
  virtual void begin(std::int64_t /*total*/, std::int64_t /*done*/) {}
  /// One more image has its result, or was refused.
  virtual void advance() {}
  virtual void refused(const Refusal& /*refusal*/) {}
  virtual void doubted(const std::string& /*name*/, const Doubt& /*doubt*/) {}

  /// Asked often, from any thread.
  virtual bool cancelled() const { return false; }

  void stop_if_cancelled() const {
    if (cancelled()) throw Cancelled();
  }
  /// For code that only warns.
  Notify warnings() {
    return [this](const std::string& message) { warn(message); };
  }
};

}  // namespace hmax
