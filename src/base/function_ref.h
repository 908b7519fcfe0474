// A borrowed callable. Unlike std::function it never allocates; it must not outlive its target.
#pragma once

#include <type_traits>
#include <utility>

namespace spoor {

template <class Signature>
class FunctionRef;

template <class R, class... Args>
class FunctionRef<R(Args...)> {
 public:
  template <class F>
  FunctionRef(const F& target) requires std::is_invocable_r_v<R, const F&, Args...>
      : target_(&target), call_([](const void* erased, Args... args) -> R {
        return (*static_cast<const F*>(erased))(std::forward<Args>(args)...);
      }) {}

  R operator()(Args... args) const { return call_(target_, std::forward<Args>(args)...); }

 private:
  const void* target_;
  R (*call_)(const void*, Args...);
};

}  // namespace spoor
