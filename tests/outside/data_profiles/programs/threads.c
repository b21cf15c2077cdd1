/* Two threads that each write their own counter: side by side, padded, and in an array. */
#include <pthread.h>

struct { volatile long a, b; } __attribute__((aligned(64))) packed;
struct { volatile long a; _Alignas(64) volatile long b; } __attribute__((aligned(128))) padded;
volatile long slots[2] __attribute__((aligned(64)));

static void *first(void *unused) {
    for (int i = 0; i < 100; i++) packed.a = i, padded.a = i, slots[0] = i;
    return unused;
}

static void *second(void *unused) {
    for (int i = 0; i < 200; i++) packed.b = i, padded.b = i, slots[1] = i;
    return unused;
}

int main(void) {
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, first, NULL);
    pthread_create(&threads[1], NULL, second, NULL);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}
