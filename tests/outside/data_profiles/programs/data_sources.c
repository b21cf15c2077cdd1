/* Prints samples as perf script would, with data sources made from the kernel's own constants.
 * Each goes to the field that is named for what it is. */
#include <linux/perf_event.h>
#include <stdio.h>

#define S PERF_MEM_S
#define LOAD (S(OP, LOAD) | S(LVL, HIT))

struct { long load_hit, store_hit, load_miss, store_miss, modified; } kinds;

static void sample(long *field, unsigned long long source) {
    printf("p 7 1.500000: 1 cpu/mem-loads/P: %16lx%16llx |OP N/A|LVL N/A|SNP N/A|TLB N/A|LCK N/A               3 ffffffff81000000 f ([kernel.kallsyms])\n",
           (unsigned long)field, source);
}

int main(int argc, char **argv) {
    printf("p 7 1.500000: 1 cpu/mem-loads/P: %16d%16d |OP N/A|LVL N/A|SNP N/A|TLB N/A|LCK N/A%16d %16lx main (%s)\n", 0, 0, 0, (unsigned long)main, argv[0]);
    sample(&kinds.load_hit, LOAD | S(LVL, L1));
    sample(&kinds.load_hit, LOAD | S(LVLNUM, L1) | S(TLB, MISS) | S(LOCK, LOCKED));
    sample(&kinds.store_hit, S(OP, STORE) | S(LVL, HIT) | S(LVL, L1) | S(LVLNUM, L1));
    sample(&kinds.store_miss, S(OP, STORE) | S(LVL, MISS) | S(LVL, L1));
    sample(&kinds.load_miss, LOAD | S(LVL, LFB));
    sample(&kinds.load_miss, LOAD | S(LVL, L2) | S(SNOOP, HIT));
    sample(&kinds.load_miss, LOAD | S(LVL, REM_CCE2));
    sample(&kinds.load_miss, S(OP, LOAD) | S(LVL, NA) | S(LVLNUM, L2));
    sample(&kinds.load_miss, S(OP, LOAD) | S(LVL, NA) | S(LVLNUM, RAM) | S(REMOTE, REMOTE));
    sample(&kinds.modified, LOAD | S(LVL, L3) | S(LVLNUM, L3) | S(SNOOP, HITM));
}
