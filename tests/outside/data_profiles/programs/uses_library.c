extern struct pair { volatile long left, right; } copied;
static struct { volatile long other; } own;
void work(void);

int main(void) {
    work();
    for (int i = 0; i < 13; i++) copied.right = i;
    for (int i = 0; i < 14; i++) own.other = i;
}
