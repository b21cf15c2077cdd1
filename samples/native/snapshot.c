/* For aarch64. Writes what perf would sample in `leaf`: fp, lr, sp and pc, then the stack. */
static unsigned long *top;

static inline __attribute__((always_inline)) void call(long number, long a, const void *b, long c) {
    register long x8 asm("x8") = number, x0 asm("x0") = a, x1 asm("x1") = (long)b, x2 asm("x2") = c;
    asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
}

__attribute__((noinline)) void leaf(void) {
    static unsigned long r[4];
    asm volatile("mov %0, x29; mov %1, x30; mov %2, sp; adr %3, ." : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]));
    call(64, 1, r, sizeof r);
    call(64, 1, (void *)r[2], (unsigned long)top - r[2]);
}

__attribute__((noinline)) int middle(int n) {
    volatile int values[9] = {n};
    leaf();
    return values[0];
}

__attribute__((noinline)) int outer(int n) { return middle(n) + 1; }

void _start(void) {
    top = __builtin_dwarf_cfa();
    call(93, outer(-1), 0, 0);
}
