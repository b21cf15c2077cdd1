#include "store.h"

static void *volatile labels;

[[gnu::noinline]] static void prepare() { labels = std::malloc(7000); }

[[gnu::noinline]] Bin *stock(int count) {
  if (count == 0) {
    prepare();
    return nullptr;
  }
  Bin *next = stock(count - 1);
  return new Bin{next, take(10000)};
}

void clear(Bin *bin) {
  while (bin) {
    Bin *next = bin->next;
    std::free(bin->goods);
    delete bin;
    bin = next;
  }
}
