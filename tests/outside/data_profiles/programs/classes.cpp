// Bases, an empty base, a base whose padding is reused, namespaces, templates and statics.
#include <vector>

#include "alloc_log.h"

namespace zoo {
struct Empty {};
struct Named { virtual ~Named() {} volatile int id; };
struct Counted { volatile long count; };
struct Animal : Empty, Named, Counted { volatile short legs[2][3]; static volatile int born; };
struct Puppy : Named { volatile int age; };
template <class T> struct Box { volatile T item; struct { volatile int width, depth; }; };
volatile int Animal::born;
Animal animal;
Puppy puppy;
Box<long> box;
}

struct Text { long length; volatile char letters[1]; };
struct Point { long x, y, z; };

__attribute__((noinline)) void visit() {
    static volatile int visits;
    visits = 1;
}

__attribute__((noipa)) void feed(zoo::Animal &animal) {
    for (int i = 0; i < 9; i++) animal.count = i;
}

__attribute__((noipa)) void lift(std::vector<Point> &points) {
    for (Point &point : points) point.y = 1;
}

int main() {
    using namespace zoo;
    for (int i = 0; i < 2; i++) animal.id = i;
    for (int i = 0; i < 3; i++) animal.count = i;
    for (int i = 0; i < 6; i++) animal.legs[i / 3][i % 3] = i;
    for (int i = 0; i < 4; i++) Animal::born = i;
    for (int i = 0; i < 5; i++) puppy.age = i;
    for (int i = 0; i < 7; i++) box.depth = i;
    for (int i = 0; i < 8; i++) visit();
    Animal *stray = new Animal;
    log_alloc(stray, sizeof *stray, "Animal");
    feed(*stray);
    Text *text = static_cast<Text *>(malloc(2 * sizeof *text));
    log_alloc(text, 2 * sizeof *text, "Text");
    for (int i = 0; i < 24; i++) text->letters[i] = 1;
    std::vector<Point> points(10);
    lift(points);
}
