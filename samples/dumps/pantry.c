// Serves two rounds of orders, and asks its heap profiler for a dump after each. One function leaks.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define CALLED __attribute__((noinline))
void *volatile last;
volatile unsigned checksum;

static inline char *new_label(size_t length) {
  char *label = malloc(length);
  memset(label, 'x', length);
  return label;
}

CALLED void stock_shelves(void) {
  for (int shelf = 0; shelf < 100; shelf++) last = calloc(1, 4096);
}

CALLED void print_receipt(void) {
  last = new_label(1024);
  for (int round = 0; round < 100000; round++) checksum = checksum * 31 + round;
  free(last);
}

CALLED void remember_order(void) {
  last = new_label(256); // Never freed.
}

CALLED void serve(int orders) {
  for (int order = 0; order < orders; order++) {
    print_receipt();
    remember_order();
  }
}

CALLED void dump(void) {
  int (*jemalloc)(const char *, void *, size_t *, void *, size_t) = dlsym(NULL, "mallctl");
  void (*gperftools)(const char *) = dlsym(NULL, "HeapProfilerDump");
  if (jemalloc) jemalloc("prof.dump", NULL, NULL, NULL, 0);
  if (gperftools) gperftools("round");
}

int main(void) {
  stock_shelves();
  serve(200);
  dump();
  serve(800);
  dump();
}
