// Virtual calls, a visitor over a tree, and algorithms that take callbacks.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>
#include <sstream>
#include <unordered_map>
#include <vector>

struct Circle;
struct Polygon;
struct Group;

struct Visitor {
    virtual void visit(const Circle &) = 0;
    virtual void visit(const Polygon &) = 0;
    virtual void visit(const Group &);
};
struct Shape {
    virtual ~Shape() = default;
    virtual void accept(Visitor &) const = 0;
};
struct Circle : Shape {
    double radius;
    explicit Circle(double radius) : radius(radius) {}
    void accept(Visitor &visitor) const override { visitor.visit(*this); }
};
struct Polygon : Shape {
    std::vector<double> sides;
    void accept(Visitor &visitor) const override { visitor.visit(*this); }
};
struct Group : Shape {
    std::vector<std::unique_ptr<Shape>> parts;
    void accept(Visitor &visitor) const override { visitor.visit(*this); }
};
void Visitor::visit(const Group &group) {
    for (auto &part : group.parts) part->accept(*this);
}

struct Area : Visitor {
    double sum = 0;
    void visit(const Circle &it) override { sum += std::pow(it.radius, 2.01) * M_PI; }
    void visit(const Polygon &it) override {
        for (double side : it.sides) sum += std::sin(side) * std::log(side + 2);
    }
};
struct Printer : Visitor {
    std::ostringstream out;
    void visit(const Circle &it) override { out << "circle " << it.radius << '\n'; }
    void visit(const Polygon &it) override { out << "polygon " << it.sides.size() << '\n'; }
};
struct Census : Visitor {
    std::unordered_map<std::string, int> counts;
    void visit(const Circle &it) override { counts["circle of size " + std::to_string(int(it.radius))]++; }
    void visit(const Polygon &it) override { counts["polygon of order " + std::to_string(it.sides.size())]++; }
};

std::unique_ptr<Shape> make(int seed) {
    if (seed % 3 == 0) return std::make_unique<Circle>(seed % 41 + 0.5);
    auto polygon = std::make_unique<Polygon>();
    for (int i = 0; i < 3 + seed % 6; i++) polygon->sides.push_back((seed * 31 + i * 17) % 23);
    std::sort(polygon->sides.begin(), polygon->sides.end());
    return polygon;
}
void build(Group &scene) {
    for (int i = 0; i < 30; i++) {
        auto layer = std::make_unique<Group>();
        for (int k = 0; k < 10 + i; k++) layer->parts.push_back(make(i * 100 + k));
        scene.parts.push_back(std::move(layer));
    }
}
double measure(const Shape &scene) { Area area; for (int i = 0; i < 4; i++) scene.accept(area); return area.sum; }
size_t print(const Shape &scene) { Printer printer; for (int i = 0; i < 3; i++) scene.accept(printer); return printer.out.str().size(); }
size_t count(const Shape &scene) { Census census; for (int i = 0; i < 2; i++) scene.accept(census); return census.counts.size(); }

int main() {
    Group scene;
    build(scene);
    std::printf("%f %zu %zu\n", measure(scene), print(scene), count(scene));
}
