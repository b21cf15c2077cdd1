// Uses no library, so that its profiles read the same on every machine.
namespace geo {
struct Vec { double x, y; };
inline double dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y; }
inline double norm(Vec a) { return __builtin_sqrt(dot(a, a)); }
}

namespace {
volatile double sink;

inline double pull(geo::Vec a) { return 1 / (1 + geo::norm(a)); }

[[gnu::noinline]] double energy(int bodies) {
    double sum = __builtin_frame_address(0) ? 0 : 1;  // GCC gives a leaf no frame otherwise.
    for (int i = 0; i < bodies; i++) sum += pull({i * 0.5, sum});
    return sum;
}

inline void step(int bodies) {
    sink = energy(bodies);
}
}

[[gnu::noinline]] void simulate(int steps) {
    for (int i = 0; i < steps; i++) {
        step(3000 + i % 2);
        sink = energy(1000 + i % 2);
    }
}

int main() {
    simulate(1500);
}

asm(".globl _start; _start: xor %ebp, %ebp; call main; mov %eax, %edi; mov $60, %eax; syscall");
