/* Four workers that share cache lines in several ways. With -DFIXED, none does so falsely. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#ifdef FIXED
#define APART _Alignas(64)
#else
#define APART
#endif
#define LINE _Alignas(64)
#define STEP __attribute__((noinline)) static void
#define REPEAT for (int i = 0; i < 4000; i++)
enum { WORKERS = 4 };

/* False sharing. */
LINE struct { APART volatile long hits; APART volatile long misses; } stats;
LINE struct { APART volatile long clock; APART volatile long limit; } watched;
LINE struct { APART volatile long count; } tallies[WORKERS];
LINE struct { APART volatile long polls; APART volatile long steps; } polled;
struct channel { APART volatile long sent; APART volatile long received; };
struct slot { APART volatile long done; int number; };
LINE struct slot slots[WORKERS];

/* Not false sharing. */
LINE struct { atomic_long requests, bytes; } totals;
LINE struct { pthread_mutex_t lock; long head, tail; } queue = {.lock = PTHREAD_MUTEX_INITIALIZER};
LINE struct { volatile long seed, state, checksum; } prepared;
LINE atomic_int histogram[16];
LINE volatile int results[WORKERS * 1000];
LINE struct { volatile long left; char pad[56]; volatile long right; } by_hand;
struct scratch { volatile long sum, steps; };

static struct channel *channel;
static pthread_barrier_t together;

STEP count(int id) {
    if (id == 0) REPEAT stats.hits++;
    if (id == 1) REPEAT stats.misses++;
}
STEP watch(int id) {
    if (id == 0) REPEAT watched.clock++;
    else REPEAT if (watched.limit < 0) abort();
}
STEP tally(int id) { REPEAT tallies[id].count++; }
STEP send(struct channel *to) { REPEAT to->sent++; }
STEP receive(struct channel *from) { REPEAT from->received++; }
STEP finish(struct slot *slot) { REPEAT slot->done++; }
STEP progress(void) { REPEAT polled.steps++; }

STEP total(void) { REPEAT totals.requests++, totals.bytes += 8; }
STEP pass(int id) {
    REPEAT {
        pthread_mutex_lock(&queue.lock);
        if (id % 2) queue.tail += queue.head >= 0;
        else queue.head += queue.tail >= 0;
        pthread_mutex_unlock(&queue.lock);
    }
}
STEP prepare(void) { REPEAT prepared.seed++; }
STEP advance(void) { REPEAT prepared.state++; }
STEP classify(int id) { REPEAT histogram[(i + id) % 16]++; }
STEP fill(int id) { REPEAT results[id * 1000 + i % 1000]++; }
STEP sides(int id) {
    if (id == 0) REPEAT by_hand.left++;
    if (id == 1) REPEAT by_hand.right++;
}
STEP sum(struct scratch *own) { REPEAT own->sum += i, own->steps++; }

static void *work(void *argument) {
    struct slot *slot = argument;
    struct scratch own = {0, 0};
    int id = slot->number;
    pthread_barrier_wait(&together);
    count(id), watch(id), tally(id), finish(slot);
    if (id == 0) send(channel), progress();
    if (id == 1) receive(channel), advance();
    total(), pass(id), classify(id), fill(id), sides(id), sum(&own);
    return NULL;
}

int main(void) {
    pthread_t threads[WORKERS];
    channel = aligned_alloc(64, 128);
    prepare();
    prepared.state = 1, watched.limit = 9, channel->sent = channel->received = 0;
    for (int i = 0; i < WORKERS * 1000; i++) results[i] = 0;
    pthread_barrier_init(&together, NULL, WORKERS);
    for (int i = 0; i < WORKERS; i++) {
        slots[i].number = i;
        pthread_create(&threads[i], NULL, work, &slots[i]);
    }
    REPEAT polled.polls++;
    for (int i = 0; i < WORKERS; i++) pthread_join(threads[i], NULL);
    REPEAT prepared.checksum++;
}
