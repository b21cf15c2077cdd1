// Functions that realign the stack for vectors, and a signal handler that does some of the work.
#include <alloca.h>
#include <csignal>
#include <cstring>
#include <numeric>
#include <sys/time.h>
#include <vector>

static volatile double sink;

[[gnu::noinline]] static double dot(const double *a, const double *b, int count) {
    return std::inner_product(a, a + count, b, 0.0);
}

[[gnu::noinline]] static double blend(const std::vector<double> &values, int count) {
    alignas(64) double window[32];
    auto *copy = static_cast<double *>(alloca(count * sizeof(double)));
    std::memcpy(copy, values.data(), count * sizeof(double));
    std::iota(window, window + 32, values[count]);
    return dot(window, copy, count) + dot(copy, copy, count);
}

[[gnu::noinline]] static double sweep(const std::vector<double> &values, int rounds) {
    alignas(64) double sums[8] = {};
    for (int round = 0; round < rounds; round++) sums[round % 8] += blend(values, 16 + round % 16);
    return dot(sums, sums, 8);
}

static void on_timer(int) {
    static const std::vector<double> values(64, 2.0);
    sink = sweep(values, 30000);
}

int main() {
    std::signal(SIGPROF, on_timer);
    itimerval timer = {{0, 10000}, {0, 10000}};
    setitimer(ITIMER_PROF, &timer, nullptr);
    sink = sweep(std::vector<double>(64, 1.0), 8000000);
}
