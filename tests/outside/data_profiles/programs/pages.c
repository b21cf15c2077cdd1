/* Each store is the first to touch its page. The second block takes the first one's addresses. */
#include <sys/mman.h>

#include "alloc_log.h"

struct sheet { volatile long head; char body[4080]; volatile long tail; } __attribute__((aligned(4096)));
struct slab { char filler[4088]; volatile long mark; };
struct sheet sheets[8];

__attribute__((noipa)) static void mark(struct slab *slabs, int count) {
    for (int i = 0; i < count; i++) slabs[i].mark = 1;
}

int main(void) {
    for (int i = 0; i < 8; i++) sheets[i].tail = 1;
    void *block = mmap(NULL, 5 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    log_alloc(block, 5 * 4096, "sheet");
    for (int i = 0; i < 5; i++) ((struct sheet *)block)[i].head = 1;
    log_free(block);
    log_alloc(block, 2 * 4096, "slab");
    madvise(block, 2 * 4096, MADV_DONTNEED);
    mark(block, 2);
}
