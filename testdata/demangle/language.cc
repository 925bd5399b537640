// Declarations whose mangled names cover the Itanium C++ ABI. Only the names matter.
#include <compare>
#include <coroutine>
#include <new>
#include <typeinfo>

#define USED __attribute__((used))

namespace types {
struct S {
  int field;
  void plain() {}
  void constant() const {}
  template <class T> void generic(T) {}
  USED void qualified() const volatile & {}
  USED void moved() && {}
  USED operator bool() { return true; }
  template <class T> operator T *() const { return nullptr; }
};
typedef float Vector __attribute__((vector_size(16)));
void integers(signed char, char, unsigned char, short, unsigned short, int, unsigned, long,
              unsigned long, long long, unsigned long long, __int128, unsigned __int128) {}
void others(bool, wchar_t, char8_t, char16_t, char32_t, float, double, long double, __float128,
            decltype(nullptr), _Complex double, Vector, ...) {}
void pointers(const char *const *, volatile int &, S &&, int *__restrict *) {}
void arrays(int (&)[3], const char (*)[2][4], int (*)[], void (*(&)[2])(int)) {}
void functions(void (*)(), void *(*)(int), void (*(*)(char))(int), int (&(*)())[3],
               void (&)() noexcept) {}
void members(int S::*, void (S::*)() const &, int (*(S::*)())(char), int S::*const *) {}
template <class T> void (*returns_function(T))(char) { return nullptr; }
template <class T> const T (&returns_array(const T (&array)[2]))[2] { return array; }
template <class T> void by_reference(const volatile T &) {}
template <class T> void forward(T &&) {}
template <class T> void plain() {}
template <template <class> class C, class T> void wrapped(C<T>) {}
template <bool B> void may_throw(void (*)() noexcept(B)) {}
template <class T> struct Box {};
void use(S s, const int constant) {
  int array[2] = {};
  returns_function(1), returns_array(array), by_reference(array), by_reference(use);
  forward(s), forward(S()), forward(constant), wrapped(Box<Box<int>>());
  plain<void(int) const>(), plain<int[2][3]>(), may_throw<true>(nullptr);
  (void)static_cast<int *>(s);
}
} // namespace types

namespace operators {
struct S {
#define BINARY(op) USED void operator op(int) {}
  BINARY(+) BINARY(-) BINARY(*) BINARY(/) BINARY(%) BINARY(&) BINARY(|) BINARY(^) BINARY(=)
  BINARY(+=) BINARY(-=) BINARY(*=) BINARY(/=) BINARY(%=) BINARY(&=) BINARY(|=) BINARY(^=)
  BINARY(<<) BINARY(>>) BINARY(<<=) BINARY(>>=) BINARY(==) BINARY(!=) BINARY(>) BINARY(<=)
  BINARY(>=) BINARY(<=>) BINARY(&&) BINARY(||) BINARY(->*) BINARY(()) BINARY([]) BINARY(--)
#define UNARY(op) USED void operator op() {}
  UNARY(+) UNARY(-) UNARY(*) UNARY(&) UNARY(~) UNARY(!) UNARY(++) UNARY(->) UNARY(co_await)
  USED void operator,(int) {}
  USED static void *operator new(std::size_t size) { return ::operator new(size); }
  USED static void operator delete[](void *) {}
  template <class T> void operator<(T) {}
};
int operator""_km(unsigned long long) { return 0; }
void use(S s) { s.operator< <int>(1); }
} // namespace operators

namespace specials {
struct A { virtual ~A(); virtual A *copy(); };
struct B : virtual A { B *copy() override; };
struct C { virtual ~C(); C(int) {} };
struct D : C, B { using C::C; ~D(); };
B *B::copy() { return new D(1); }
D::~D() {}
int make();
thread_local int per_thread = make();
inline int guarded() { static const int &value = make(); return value + per_thread; }
struct [[gnu::abi_tag("v2")]] Tagged { Tagged() {} };
Tagged tagged() { guarded(); return {}; }
struct Pair { int first, second; };
auto [left, right] = Pair{1, 2};
struct Outer { struct { USED void inner() {} } member; };
namespace { struct Hidden { USED static void work(Hidden) {} }; }
USED static void internal() {}
} // namespace specials

namespace lambdas {
template <class F> void call(F &&f) { f(0); }
template <class T> void within(T &&value) {
  call([](int) {});
  call([&](auto &&other) { call([](const auto &...) {}); });
  struct Local { static void run(T &&) {} };
  Local::run(static_cast<T &&>(value));
}
struct Resource { ~Resource() {} };
struct S {
  int member = [] { return 1; }();
  void defaulted(int = [] { return 2; }()) {}
};
inline auto global = [](long) {};
inline void run() {
  int number = 0;
  within(number), within(1.0), global(1), S().defaulted();
  [resource = Resource()] {}();
  []<class T, int N>(T (&)[N]) {}("text");
  call([](void (*)(int)) {});
}
void use() { run(); }
} // namespace lambdas

namespace packs {
template <class...> struct List {};
template <class... T> void each(const T &...) {}
template <class... T, class U> void leading(U) {}
template <class T, class... U, class... V> void trailing(T, List<U...>, List<V...>) {}
template <class... T> auto count(T...) -> char (*)[sizeof...(T)] { return nullptr; }
template <class... T> auto left(T... v) -> decltype((... + v)) { return 0; }
template <class... T> auto right(T... v) -> decltype((v * ... * 1)) { return 0; }
template <int... N> auto sum() -> char (*)[(N + ...)] { return nullptr; }
template <class... T> auto spread(T... v) -> decltype(each(v...)) {}
void use() {
  each(), each(1, 'c'), leading(1), trailing(List<int>(), List<>(), List<>());
  count(1, 2), left(1, 2), right(1, 2), sum<1, 2>(), spread(1, 2.0);
}
} // namespace packs

namespace expressions {
using types::S;
enum Colour { red, green };
struct Point { int x, y; };
template <auto> void constant() {}
template <class T> struct Trait { static constexpr bool value = true; using type = T; };
template <bool> struct If { using type = void; };
#define RESULT(name, e) template <class T> auto name(T t) -> decltype(void(e)) {}
RESULT(arithmetic, -t + ~t * (t << 1) % 2)
RESULT(comparison, t > 1 ? !t : t <= 2 && t != 3)
RESULT(steps, (++t, t--, t += 1))
RESULT(casts, T(t) + static_cast<long>(t) + T() + T{t})
RESULT(sizes, sizeof(T) + sizeof t + alignof(T))
RESULT(memory, (new T(t), ::new (&t) T, new T{}, delete &t))
RESULT(indexing, (&t)[0] + *&t)
RESULT(throwing, t ? throw t : throw)
RESULT(member, (t.field, (&t)->plain(), t.template generic<int>(1), t.*&T::field))
RESULT(destructor, t.~T())
template <class T> auto second(T t, decltype(t) *) -> typename Trait<T>::type { return t; }
template <class T> typename If<Trait<T>::value && !Trait<T *>::value == false>::type enabled(T) {}
void use() {
  arithmetic(1), comparison(1), steps(1), casts(1), sizes(1), memory(1), indexing(1), throwing(1);
  member(S()), destructor(S()), second(1, nullptr), enabled(1);
  constant<-1>(), constant<2u>(), constant<3l>(), constant<4ul>(), constant<5ll>();
  constant<6ull>(), constant<'a'>(), constant<true>(), constant<green>(), constant<nullptr>();
  constant<&use>(), constant<&S::plain>(), constant<&S::constant>(), constant<&S::field>();
  constant<&S::operator bool>(), constant<Point{1, 2}>();
}
} // namespace expressions

namespace modern {
template <class T> concept Small = sizeof(T) <= 4;
template <Small T> void constrained(T) {}
template <class T> requires Small<T> void head(T) {}
template <class T> void tail(T) requires Small<T> {}
template <class T> void inspected(T) requires requires(T t) { { t + 1 } noexcept -> Small; } {}
template <class T, typename expressions::Trait<T>::type N = 0> void defaulted(T) {}
struct Version { int major; auto operator<=>(const Version &) const = default; };
struct Task {
  struct promise_type {
    Task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};
Task coroutine(int) { co_return; }
bool use() {
  constrained(1), head(1), tail(1), inspected(1), defaulted(1), [](Small auto) {}(1);
  return Version() < Version();
}
} // namespace modern
