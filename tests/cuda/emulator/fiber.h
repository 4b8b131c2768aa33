#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <functional>

namespace hmax::emulator {

/// A stack on which tasks run, one after the other, and can pause. Boost's own fiber class tells
/// AddressSanitizer of its switches only when built on ucontext, which is ten times slower.
class Fiber {
 public:
  Fiber();
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Gives an idle fiber a task, which `resume` starts.
  void assign(const std::function<void()>& task) { task_ = &task; }
  bool idle() const { return task_ == nullptr; }
  /// Returns when the task pauses or ends.
  void resume();
  /// For the task to call.
  void pause();

 private:
  static void enter(boost::context::detail::transfer_t from);

  std::byte* stack_;
  boost::context::detail::fcontext_t context_;
  boost::context::detail::fcontext_t caller_ = nullptr;
  const void* caller_stack_ = nullptr;
  std::size_t caller_stack_bytes_ = 0;
  const std::function<void()>* task_ = nullptr;
};

}  // namespace hmax::emulator
