// Variables of many kinds, for llvm-symbolizer's DATA and FRAME requests.
namespace shop {

struct Item {
  static int made;
  int price() const { return code[0]; }
  char code[12];
};

int Item::made = 4;    // @made
int stock[8];          // @stock
static long sold = 3;  // @sold

}  // namespace shop

__attribute__((noinline)) void use(const void* pointer) {
  __asm__ volatile("" ::"r"(pointer) : "memory");
}

static inline __attribute__((always_inline)) void wrap(int width) {
  char paper[5][3];  // @paper
  use(paper);
  use(&width);
}

extern "C" __attribute__((noinline)) int sell(int count, shop::Item item) {
  static int calls;
  using Price = const volatile double;
  Price total = count;  // @total
  int (shop::Item::*method)() const = &shop::Item::price;
  use(&item), use(&calls), use(&shop::sold), use(&method), use(const_cast<double*>(&total));
  {
    short change = 0;
    use(&change);
  }
  wrap(count);
  return calls;
}

int main(int argc, char**) { return sell(argc, {}); }
