#include <cstdlib>

struct Bin {
  Bin *next;
  void *goods;
};

[[gnu::always_inline]] inline void *take(std::size_t bytes) { return std::malloc(bytes); }

Bin *stock(int count);
void clear(Bin *bin);
