/* Two threads, one hashing and one sorting, with inlined and recursive code. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>

static inline unsigned mix(unsigned hash, unsigned byte) { return (hash ^ byte) * 16777619u; }

__attribute__((noinline)) unsigned hash(unsigned rounds) {
  unsigned value = 2166136261u;
  for (unsigned i = 0; i < rounds; i++) value = mix(value, i);
  return value;
}

__attribute__((noinline)) unsigned walk(int depth) {
  return depth ? walk(depth - 1) + walk(depth - 1) + 1 : hash(1000000 + rand() % 2);
}

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

void *sort(void *unused) {
  enum { COUNT = 200000 };
  pthread_setname_np(pthread_self(), "sort pool 1");
  int *numbers = malloc(COUNT * sizeof *numbers);
  for (int i = 0; i < COUNT; i++) numbers[i] = rand();
  qsort(numbers, COUNT, sizeof *numbers, compare);
  return numbers;
}

int main(int argc, char **argv) {
  pthread_t sorter;
  pthread_create(&sorter, NULL, sort, NULL);
  unsigned result = walk(argc > 1 ? atoi(argv[1]) : 5);
  pthread_join(sorter, NULL);
  return result == 0;
}
