// Fills a depot from two threads, and leaks its catalogue.
#include <cstdlib>
#include <thread>

#include "store/store.h"

struct alignas(64) Pallet {
  char goods[640];
};

void *volatile kept;

[[gnu::noinline]] static void prepare() { kept = std::malloc(3000); }

[[gnu::noinline]] static void ship(int count) {
  for (int i = 0; i < count; i++) {
    kept = new Pallet;
    delete static_cast<Pallet *>(kept);
  }
}

int main() {
  prepare();
  Bin *bins = stock(5);
  std::thread(ship, 20).join();
  kept = take(50000);
  std::free(kept);
  clear(bins);
}
