/* Works and sleeps, and prints how many nanoseconds each kind of sleep took. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void first_work(void) { for (volatile long i = 0; i < 30000000; i++) {} }
static void last_work(void) { for (volatile long i = 0; i < 30000000; i++) {} }
static void long_nap(void) { usleep(600000); }
static void short_naps(void) { for (int i = 0; i < 100; i++) usleep(3000); }
static void threads_nap(void) { usleep(400000); }

static void timed(const char *name, void (*function)(void)) {
    long start = now();
    function();
    printf("%s %ld\n", name, now() - start);
}

static void *thread_main(void *unused) {
    timed("threads_nap", threads_nap);
    return unused;
}

int main(int count, char **arguments) {
    if (count > 1) {
        first_work();
        last_work();
        return 0;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, thread_main, NULL);
    timed("short_naps", short_naps);
    timed("long_nap", long_nap);
    pthread_join(thread, NULL);
}
