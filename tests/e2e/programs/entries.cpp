// Functions whose beginnings are hard to find. Those with an `amount` are called once each.
int total;

void looping(int amount) {
  do {
    total += amount;
  } while (total < 5);
}

#define GENERATE(name) \
  void name(int amount) { total += amount; }
GENERATE(generated)

void aligned(int amount) {
  alignas(64) volatile int slot = amount;
  total += slot;
}

struct First {
  virtual ~First() = default;
};
struct Second {
  virtual void adjusted(int amount) = 0;
};
struct Both : First, Second {
  void adjusted(int amount) override { total += amount; }
};

namespace ns {
inline namespace v1 {
void versioned(int amount) { total += amount; }
}  // namespace v1
void global() {}
}  // namespace ns

void global(int amount) { total += amount; }

void opening(int amount) {  // @opening
  total += amount;
}

int main() {
  looping(1);
  generated(2);
  aligned(3);
  Both both;
  static_cast<Second&>(both).adjusted(4);
  ns::versioned(5);
  ns::global();
  global(6);
  opening(7);
}
