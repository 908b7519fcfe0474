// A global that is never destroyed, for what must still work while the program exits.
#pragma once

namespace spoor {

template <class T>
class Lasting {
 public:
  constexpr Lasting() : object_() {}
  ~Lasting() {}  // NOLINT(modernize-use-equals-default): the default would be deleted.
  Lasting(const Lasting&) = delete;
  Lasting& operator=(const Lasting&) = delete;

  T& operator*() { return object_; }
  T* operator->() { return &object_; }

 private:
  union {
    T object_;
  };
};

}  // namespace spoor
