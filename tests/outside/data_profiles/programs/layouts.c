/* One thread, and hot fields in several lines. Only those of `body` are worth packing. */
#define OBJECT _Alignas(64) volatile struct

struct point { float x, y; };
struct __attribute__((aligned(64))) cell { long count; };
typedef long aligned_long __attribute__((aligned(64)));

OBJECT { struct point position; char name[102]; struct point speed; } body;
OBJECT { long top; long bins[254]; char cold[96]; long used; } pool;
OBJECT { long first; _Alignas(64) long second; } by_member;
OBJECT { struct cell first; long second; } by_type;
OBJECT { long first; aligned_long second; } by_typedef;
OBJECT { long first; char cold[96]; long second; } rarely_used;

int main(void) {
    for (int i = 0; i < 10000; i++) {
        body.position.x += body.speed.x;
        pool.top++, pool.bins[i % 254]++, pool.used++;
        by_member.first++, by_member.second++;
        by_type.first.count++, by_type.second++;
        by_typedef.first++, by_typedef.second++;
        if (i % 100 == 0) rarely_used.first++, rarely_used.second++;
    }
}
