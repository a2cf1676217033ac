import assert from "node:assert/strict";
import fc from "fast-check";
import { findFunctions } from "../../server/read/locate/source/functions";
import { runs } from "../support/random";

/** `expected` is "name first-last" for each function, however the file's lines end. */
function check(fileName: string, text: string, expected: string[]) {
  for (const variant of [text, `\ufeff${text.replaceAll("\n", "\r\n")}`]) {
    assert.deepEqual(
      findFunctions(fileName, variant).map((found) => `${found.name} ${found.firstLine}-${found.lastLine}`),
      expected,
    );
  }
}

describe("finding functions in source", () => {
  it("reads C", () =>
    check(
      "a.c",
      `#define OPEN { \\
  "still the macro" {
struct point { int x; };
static const int table[] = { 1, 2 };
LOCAL_INLINE(int) __attribute__((hot))
größe(void) { /* } */ return '}' + "}"[0]; // }
}
struct point *make(int x) { TARGET(y) { } }
void (*handler(int signal))(int) { }
enum { A = sizeof(int) };
int old_style(a, b)
  int a; char *b;
{ }`,
      ["größe 5-7", "make 8-8", "handler 9-9", "old_style 11-13"],
    ));

  it("reads Java", () =>
    check(
      "A.java",
      `package a.b;
@Suppress({"x"}) public final class A<T extends Comparable<T>> extends B implements C {
  static int[] table = { 1, 2 }, other = new int[] { 3 };
  static { table[0] = '}'; }
  Runnable task = () -> { };
  @Override @java.lang.Deprecated(since = "9")
  public <U> List<U[]> größe(int x) throws E, F {
    return """
      }""";
  }
  A() { }
  record Point(int x, int y) { int sum() { return x + y; } }
  enum Way { UP, DOWN; Way flip() { return this; } }
  interface I { void declared(); default void given() { } }
}`,
      ["A::größe 6-10", "A::A 11-11", "Point::sum 12-12", "Way::flip 13-13", "I::given 14-14"],
    ));

  it("reads C#", () =>
    check(
      "a.cs",
      `using System;
foreach (var arg in args) { }
static int Top(int x) { return x; }
namespace A.B {
  public sealed class C<T>(int size) : D where T : class {
    int[] table = { 1, 2 };
    Func<int, int> twice = x => 2 * x;
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static (int, int) Pair<U>(U x) where U : struct { return (@"\\".Length, '}'); }
    public int Size => size;
    int Sign(int x) => x switch {
      < 0 => -1, _ => 1 };
    public int Count { get { return 0; } }
    public C() : this(1) { }
#if DEBUG
    void Log() { }
#endif
  }
  public record struct P(int X) { public int Twice() => 2 * X; }
}`,
      [
        "Top 3-3",
        "C::Pair 8-9",
        "C::Size 10-10",
        "C::Sign 11-12",
        "C::Count 13-13",
        "C::C 14-14",
        "C::Log 16-16",
        "P::Twice 19-19",
      ],
    ));

  it("reads Fortran", () => {
    check(
      "a.F90",
      `module solver ! subroutine no
  interface
    subroutine declared()
    end subroutine
  end interface
contains
  pure real(kind=8) function Norm(x) result(y)
    if (x > 0) then; print *, "end function"
    end if
  contains
    subroutine inner
    end subroutine inner
  end function Norm
end module`,
      ["norm 7-10", "inner 11-12"],
    );
    check("a.f", "C     SUBROUTINE NO\n      SUBROUTINE DAXPY(N)\n   10 CONTINUE\n      END\n", [
      "daxpy 2-4",
    ]);
  });

  it("reads Zig, D and Swift", () => {
    check(
      "a.zig",
      `fn Box(comptime T: type) type { return struct {
  item: T,
  pub fn put(self: @This()) error{Full}!void { _ = "}"; }
}; }
pub fn main() void {
}`,
      ["put 3-3", "main 5-6"],
    );
    check(
      "a.d",
      `/+ { +/ struct Box(T) {
  void put(T item) const if (is(T)) { auto s = \`}\`; }
}
version (linux) { int twice(T)(T x) { } }`,
      ["Box::put 2-2", "twice 4-4"],
    );
    check(
      "a.swift",
      `struct Grid {
  let size = 3
  init() { }
  @inline(never) func fill<T>(count: Int) -> T {
    for _ in 0..<count { } }
  var area: Int { size * size }
}`,
      ["init 3-3", "fill 4-5", "area 6-6"],
    );
  });

  it("follows each branch of an #if", () =>
    check(
      "a.c",
      `int f(void) {
#if A
  if (a) {
#else
  if (b) {
#endif
  }
}
#if 0
broken() {
#endif
#ifdef B
int g(void) { }
#else
int g(void) { }
#endif`,
      ["f 1-8", "g 13-13", "g 15-15"],
    ));

  it("goes on from the first branch of an #if", () =>
    check(
      "a.c",
      "int f() {\n#if A\nif (a) {\n#endif\n#if A\n}\n#else\ng();\n#endif\n}\nint main(c, v) int c; char *v[]; { }",
      ["f 1-10", "main 11-11"],
    ));

  it("reads comparisons in templates, and function try blocks", () =>
    check("a.cpp", "template <int N, If<N >= 4, int> = 0> void h() {}\nint main() try { } catch (...) { }", [
      "h 1-1",
      "main 2-2",
    ]));

  it("reads Go's function literals", () =>
    check(
      "a.go",
      "var cmd = &Command{\n Use: 1,\n Run: func() {\n },\n}\nvar (\n a = 1\n f = func() { }\n)\nfunc g() { }",
      ["Run 3-4", "f 8-8", "g 10-10"],
    ));

  it("reads C++", () =>
    check(
      "a.cpp",
      `extern "C" { int plain() { return 1'000; } }
namespace a::b {
template <class T, int N = 4> class ALIGN(16) Vec final : public Base<T, sizeof(T)> {
public:
  Vec(int n = {}) : size{n}, data(n) { }
  ~Vec() { }
  bool operator<(const Vec &other) const noexcept(true) { return R"x(})x"; }
  Vec &operator=(const Vec &) { }
  auto operator()() -> decltype(f()) { auto inner = [] { }; }
  int size{0};
};
template <typename T> std::pair<T, int> Vec<T>::first() const requires Small<T> { }
}
auto twice = [](int x) { return 2 * x; };
TEST(Suite, Name) { }`,
      [
        "plain 1-1",
        "Vec::Vec 5-5",
        "Vec::~Vec 6-6",
        "Vec::operator< 7-7",
        "Vec::operator= 8-8",
        "Vec::operator() 9-9",
        "Vec::first 12-12",
        "twice 14-14",
        "TEST 15-15",
      ],
    ));

  it("reads Rust", () =>
    check(
      "a.rs",
      `use std::{fs, io};
struct Grid<'a> { call: fn(u8) -> &'a u8 }
impl<'a, T: Fn() -> u8> Add for Grid<'a> where T: Copy {
    #[inline]
    fn add(self, bytes: [u8; 4]) -> char { let _ = r#"}""#; /* /* } */ } */ '}' }
}
mod inner { pub(crate) unsafe fn deep<const N: usize>() { } }
trait Shape { fn area(&self); fn name(&self) { } }`,
      ["Grid::add 4-5", "deep 7-7", "name 8-8"],
    ));

  it("reads Go", () =>
    check(
      "a.go",
      `package main
import "fmt"
type Tree[T any] struct{ left *Tree[T] }
func external(x int) int
var table = map[string]int{"}": 1}
func (t *Tree[T]) Walk(visit func(interface{})) interface{} {
	return \`}\`
}
func Map[T any](items []T) (out []T) { }
var hook = func() { }`,
      ["Tree.Walk 6-8", "Map 9-9", "hook 10-10"],
    ));

  it("reads assembly", () => {
    check(
      "a.S",
      ".globl dot, sum\ndot:\nloop:\n  b.ne loop\n.size dot, .-dot\n\nsum: ret\n\nENTRY(copy)\n  ret\nEND(copy)",
      ["dot 2-5", "sum 7-7", "copy 9-11"],
    );
    check("a_amd64.s", "TEXT ·add(SB), $0\nloop:\n  RET\nTEXT ·sub(SB), $0\n  RET", ["add 1-3", "sub 4-5"]);
    check("macros.S", "MY_ROUTINE fast\n  ret", ["macros.S 1-2"]);
  });

  it("gives sound bounds for any text", () => {
    const pieces = [
      "{",
      "}",
      "(",
      ")",
      "[",
      "<",
      ">",
      ";",
      ":",
      "=",
      "\n",
      " ",
      "f",
      "fn ",
      "func ",
      "class ",
      "operator",
      "\n#if\n",
      "\n#else\n",
      "\n#endif\n",
      '"',
      "'",
      "/*",
      "*/",
    ];
    const property = fc.property(
      fc.constantFrom("a.c", "a.rs", "a.go", "a.s"),
      fc.string({ unit: fc.constantFrom(...pieces), size: "medium" }),
      (name, text) =>
        findFunctions(name, text).every(
          ({ firstLine, nameLine, lastLine }) =>
            firstLine >= 1 &&
            firstLine <= nameLine &&
            nameLine <= lastLine &&
            lastLine <= text.split("\n").length,
        ),
    );
    fc.assert(property, runs(5000));
  });
});
