// Allocates in every way that C++ has, on two threads. With an argument it forks before it exits.
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <new>
#include <thread>

#define CALLED extern "C" __attribute__((noinline))
extern "C" void *shop_buffer(size_t bytes);
void *volatile last;
volatile unsigned checksum;
struct alignas(256) Page {
  char bytes[4096];
};

CALLED void by_new() { last = new char[1024]; }
CALLED void by_aligned_new() { last = new Page; }
CALLED void by_nothrow_new() { last = new (std::nothrow) Page[2]; }
CALLED void by_calloc() { last = calloc(4, 512); }
CALLED void by_realloc() { last = realloc(shop_buffer(64), 512); }
CALLED void by_memalign() { last = memalign(64, 128); }
CALLED void by_library() { last = shop_buffer(256); }

CALLED void add_up(int rounds) {
  for (int round = 0; round < rounds; round++) checksum = checksum * 31 + round;
}

CALLED void serve() {
  for (int order = 0; order < 500; order++) {
    by_new(), by_aligned_new(), by_nothrow_new(), by_calloc(), by_realloc(), by_memalign(), by_library();
    add_up(100000);
  }
}

int main(int count, char **) {
  std::thread worker(serve);
  serve();
  worker.join();
  if (count > 1 && fork() != 0) wait(nullptr);
}
