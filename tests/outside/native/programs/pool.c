/* Named threads that run through a mutual recursion and the maths library. */
#define _GNU_SOURCE
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define STEP __attribute__((noinline)) static double

static int rounds = 400;
static volatile double sink;

STEP mix(double x) {
    for (int i = 0; i < 3000; i++)
        x = x * 0.999 + 1;
    return x;
}

STEP odd(int depth, double x);

STEP even(int depth, double x) {
    x = mix(x);
    if (depth > 0)
        x += odd(depth - 1, x);
    return x;
}

STEP odd(int depth, double x) {
    for (int i = 0; i < 500; i++)
        x += sin(x);
    return even(depth, x) + 1;
}

static void *work(void *name) {
    pthread_setname_np(pthread_self(), name);
    for (int i = 0; i < rounds; i++) {
        sink = even(4, i);
        sink = mix(i);
    }
    return NULL;
}

int main(int count, char **arguments) {
    char *names[] = {"worker-1", "worker-2", "logger"};
    pthread_t threads[3];
    if (count > 1)
        rounds = atoi(arguments[1]);
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, work, names[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}
