// Allocates, and burns time, on very many distinct stacks, as a large server does.
// usage: many_stacks STACKS [SPINS [SAMPLE_FILE]]
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef TCMALLOC
// Writes tcmalloc's sample of the heap, which has no limit on its size. C++ only.
#include <gperftools/malloc_extension.h>
static void write_sample(const char *path) {
  std::string text;
  MallocExtension::instance()->GetHeapSample(&text);
  FILE *file = fopen(path, "w");
  fputs(text.c_str(), file);
  fclose(file);
}
#else
static void write_sample(const char *path) { (void)path; }
#endif

enum { LAYERS = 16 };
typedef void Step(uint64_t route, int layer);
extern Step *const steps[];
static void *volatile kept;
static volatile long work;
static long spins;

// A request fans out a little in each layer, so stacks share their outer frames.
static inline void go_on(uint64_t route, int layer, int own) {
  if (layer < LAYERS) {
    steps[(own * 5 + layer * 7 + route % 3) % 64](route / 3, layer + 1);
    return;
  }
  kept = malloc(64 + route % 512);
  for (long spin = 0; spin < spins; spin++) work = work + spin;
}

#define STEP(high, low)                                                         \
  __attribute__((noinline)) void step_##high##low(uint64_t route, int layer) { \
    go_on(route, layer, high * 8 + low);                                        \
    work = work + 1;                                                            \
  }
#define NAME(high, low) step_##high##low,
#define EIGHT(each, high) \
  each(high, 0) each(high, 1) each(high, 2) each(high, 3) each(high, 4) each(high, 5) each(high, 6) each(high, 7)
#define ALL(each) \
  EIGHT(each, 0) EIGHT(each, 1) EIGHT(each, 2) EIGHT(each, 3) EIGHT(each, 4) EIGHT(each, 5) EIGHT(each, 6) EIGHT(each, 7)

ALL(STEP)
Step *const steps[] = {ALL(NAME)};

int main(int count, char **arguments) {
  spins = count > 2 ? atol(arguments[2]) : 0;
  uint64_t route = 1;
  for (long left = atol(arguments[1]); left > 0; left--) {
    route = route * 6364136223846793005u + 1442695040888963407u;
    steps[0](route >> 8, 0);
  }
  if (count > 3) write_sample(arguments[3]);
}
