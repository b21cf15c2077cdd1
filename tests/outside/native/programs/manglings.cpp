// Declarations whose symbols cover the Itanium ABI's grammar. Only the symbols are of interest.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <ranges>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

struct Base {
    Base(int) {}
    virtual ~Base() {}
    virtual Base *copy() { return this; }
};
struct Other {
    virtual void draw() {}
    int size;
};
struct Middle : Other, virtual Base {
    Middle() : Base(1) {}
    Middle *copy() override { return this; }
};
struct Leaf : Middle {
    Leaf() : Base(2) {}
};
struct Heir : Base {
    using Base::Base;
};

struct [[gnu::abi_tag("v2")]] Tagged {
    int field = [] { return 1; }();
    struct {
        void touch(Tagged *, Tagged *) {}
    } unnamed;
    using type = int;
    struct Inner {
        static constexpr int value = 1;
    };
    template <class T> operator T *() const { return nullptr; }
    int get(int = [] { return 2; }()) const & { return 0; }
    void put() volatile && noexcept {}
    void plain() {}
    auto operator<=>(const Tagged &) const { return 0; }
    int operator[](int) { return 0; }
    template <class T> bool operator<(T) { return true; }
    static void *operator new[](std::size_t size) { return ::operator new(size); }
};
unsigned long long operator""_kb(unsigned long long count) { return count << 10; }

using Vector = float __attribute__((vector_size(16)));
void declarators(int (&)[3], void (*(*)(int))(char), void (*(&)[2])(int), int (*)[2][3],
                 int Tagged::*, int (Tagged::*)(int) const &, void (*const *)() noexcept,
                 const volatile char *__restrict *, Vector, _Complex double, char8_t, ...) {}
template <class T> T (*returns_function(T))(char) { return nullptr; }
template <class T> const T &qualified(const T &value, volatile T *) { return value; }
template <class T, int N> T (&returns_array(T (&array)[N], char (*)[N + 1]))[N] { return array; }

enum class Colour { red, green };
struct Point {
    int x, y;
};
int global, table[4];
template <auto...> void values() {}
template <template <class...> class C, class... T> void packs(C<T...>, T &&...) {}
template <class... T> auto folds(T... t) -> decltype((t + ...) + (1 * ... * t) + sizeof...(T)) {
    return 0;
}
template <class T> auto arithmetic(T a, T b) -> decltype(a > b ? -a++ : (--b, ~b << 2u)) {
    return 0;
}
template <class T>
auto members(T t, T *p) -> decltype(t.get(1) + p->field + t[0] + (t.*&T::field), p->~T()) {}
template <class T>
auto casts(T t) -> decltype(static_cast<long>(t) + (char)t + T{1} + T() + sizeof(T) + sizeof t) {
    return 0;
}
template <class T> auto allocates(T t) -> decltype(delete new T(t), ::new (&t) T, throw t) {}
template <class T> std::enable_if_t<T::Inner::value == 1, typename T::type> dependent(T, T *) {
    return 0;
}
template <class T> concept Small = sizeof(T) <= 8 && requires(T t) { t + 1; };
template <Small T> void constrained(T, Small auto) requires std::is_integral_v<T> {}

thread_local std::string per_thread = "text";
auto [first, second] = Point{1, 2};
const int &temporary = global + 1;

namespace {
template <class T> int locals(T seed) {
    struct Local {
        int run(T) { return 1; }
    };
    static std::string once = "text";
    auto generic = [](auto &&head, auto... tail) { return [&](T) { return 1; }(head); };
    auto declared = []<class U, int N>(U (&)[N]) { return N; };
    return Local().run(seed) + generic(seed, 'c', 2.0) + declared(table);
}
}  // namespace

int library() {
    std::vector<std::string> words{"b", "a"};
    std::ranges::sort(words);
    std::map<std::string, std::variant<int, std::string>> known{{"a", 1}};
    std::visit([](auto &&) {}, known["a"]);
    std::once_flag flag;
    std::call_once(flag, library);
    std::function<int(int)> bound = std::bind(std::plus<>(), 1, std::placeholders::_1);
    auto shared = std::make_shared<std::tuple<int, char>>(1, 'c');
    return std::apply([&](auto... parts) { return bound((parts + ...)); }, *shared);
}

int main() {
    Leaf leaf;
    Heir heir(1);
    Tagged tagged, *many = new Tagged[2];
    tagged.unnamed.touch(many, many);
    Tagged().put();
    char *converted = tagged;
    (void)(tagged <=> tagged, tagged.operator<(1), tagged.get(), converted);
    returns_function(1);
    qualified<const int>(1, nullptr);
    qualified<int[4]>(table, nullptr);
    returns_array(table, nullptr);
    values<1, -2L, 3ULL, 'c', true, nullptr, Colour::green, Point{1, 2}>();
    values<&global, &Tagged::plain, &Tagged::get, &Tagged::field, &library>();
    values<>();
    packs(std::tuple<>());
    packs(std::tuple<int, char>(), 1, 'c');
    folds(1, 2L);
    arithmetic(1, 2);
    members(tagged, many);
    casts(1);
    allocates(1);
    dependent(tagged, many);
    constrained(1, 'c');
    return locals(1) + library();
}
