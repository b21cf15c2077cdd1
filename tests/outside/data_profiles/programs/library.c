/* `exported` is reached through the offset table, and the executable gets a copy of `copied`. */
struct pair { volatile long left, right; } exported = {1}, copied = {1};
static struct { volatile int first, second; } own = {1};

void work(void) {
    for (int i = 0; i < 11; i++) exported.right = i;
    for (int i = 0; i < 12; i++) own.second = i;
}
