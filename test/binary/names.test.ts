import assert from "node:assert/strict";
import fc from "fast-check";
import { compactName } from "../../server/read/binary/compactName";
import { demangle } from "../../server/read/binary/demangle";
import { caselessPath } from "../../server/read/binary/manglings";
import { isOwnNameFor, isShortNameFor, nameParts } from "../../server/read/binary/names";
import { shortName } from "../../server/read/binary/shortName";
import { ASSEMBLER, linkedAnalysisOf } from "../analysis/linked";
import { X86 } from "../analysis/snippet";
import { runs } from "../support/random";
import { requires } from "../support/tools";

describe("function names", () => {
  it("keep the space after `operator` when they are shortened", () =>
    assert.deepEqual(["_ZdlPv", "_Znam", "_ZN4PoolcvbEv", "_ZN4Pool9operatorsEv"].map(shortName), [
      "operator delete",
      "operator new[]",
      "Pool::operator bool",
      "Pool::operators",
    ]));

  for (const [symbol, readable] of [
    ["f", "f"],
    ["_Znot_mangled", "_Znot_mangled"],
    ["_ZN12_GLOBAL__N_13fooEi.constprop.0", "(anonymous namespace)::foo(int) [clone .constprop.0]"],
    ["_Z3fooB5cxx11v", "foo[abi:cxx11]()"],
    ["_Z3sumB5cxx11RKSt6vectorI1TSaIS0_EE", "sum[abi:cxx11](std::vector<T, std::allocator<T> > const&)"],
    ["_Z4nameB5cxx11", "name[abi:cxx11]"],
    ["_ZNSt3__14swapB8ne180100IiEEvRT_S2_", "std::__1::swap[abi:ne180100]<int>(int&, int&)"],
    [
      "_ZSt4fillIPddEN9__gnu_cxx11__enable_ifIXsrSt11__is_scalarIT0_E7__valueEvE6__typeET_S8_RKS4_",
      "std::fill<double*, double>(…)",
    ],
    ["_ZN3geoli5_spunEy", 'geo::operator""_spun(unsigned long long)'],
    [
      "_Z7producePZ7producemE17_Z7producem.Frame.actor.cold",
      "produce(unsigned long) [clone .actor] [clone .cold]",
    ],
    ["_Znwm@plt", "operator new(unsigned long)@plt"],
    ["_ZN4demo3hot17h0123456789abcdefE.llvm.123", "demo::hot"],
    ["_RNvCs1234_4demo3hot", "demo::hot"],
  ]) {
    it(`demangles ${symbol}`, () => assert.equal(demangle(symbol), readable));
  }

  for (const [name, parts] of [
    ["hot.part.0.cold", "hot"],
    ["memcpy@@GLIBC_2.14", "memcpy"],
    ["memcpy@plt", "memcpy@plt"],
    ["(anonymous namespace)::foo(int) [clone .isra.0] [clone .cold]", "foo"],
    ["std::vector<int, std::allocator<int> >::push_back(int const&)", "std vector push_back"],
    ["Vec::operator<<(int) const", "Vec operator<<"],
    ["Less::operator()(int, int) const &", "Less operator()"],
    ["describe[abi:cxx11](int)", "describe"],
    ["<demo::Grid<T> as core::ops::Add>::add", "demo Grid add"],
    ["demo::Walker::<u8>::walk::{{closure}}", "demo Walker walk {{closure}}"],
    ["example.com/tree.(*Node[go.shape.int]).Walk", "example com tree Node Walk"],
    ["runtime.memmove.abi0", "runtime memmove"],
    ["main.partition", "main partition"],
    ["sort.cold_start", "sort cold_start"],
    ["crc@@zlib_1.2", "crc"],
    ["{virtual override thunk({offset(-8)}, Foo::bar())}", "Foo bar"],
    ["demo::m::<impl core::ops::Neg for demo::Disc<T>>::neg", "demo Disc neg"],
    // Newer than the demangler: a module, a concept, an explicit object parameter, and a vector variant.
    ["_ZN3geoW3mod3Foo3barEv", "geo Foo bar"],
    ["_ZN3geo3BoxIiLi3EE3putITk5SmallIT_EEEvS3_", "geo Box put"],
    ["_ZN6EngineIiE4takeIdQsr3stdE8copyableITL0__EEEvT_", "Engine take"],
    ["main.init.0", "main init"],
    ["_ZNH3Foo3barERS_", "Foo bar"],
    ["_ZGVdN4v__Z3fooi", "foo"],
    // From gfortran 12, gdc 12 and Zig 0.15.
    ["__solver_MOD_threaded._omp_fn.0", "solver threaded"],
    ["inner.0", "inner"],
    ["_D3app5names4Grid6__ctorMFNciZSQBdQBcQz", "app names Grid this"],
    ["_D3app5names__T3BoxTSQtQr4GridZQq3putMFNbNiQxZv", "app names Box put"],
    ["_D3app5names5NamesQmMFSQvQt4GridZv", "app names Names names"],
    ["_D3app5names5outerFiZ6nestedMFNbNiZv.isra.0", "app names outer nested"],
    ["_D3app4Grid8toStringMFZAya", "app Grid toString"],
    ["names.generic__anon_2996", "names generic"],
    ["names.Box([]const u8).put", "names Box put"],
    // Synthetic, after the rules of flang, Swift and OCaml.
    ["_QMsolverFhostPinner", "solver host inner"],
    ["$s4demo4GridV4fill5countySi_tF", "demo Grid fill"],
    ["camlSolver__relax_271", "Solver relax"],
  ]) {
    it(`splits ${name}`, () => assert.equal(nameParts(name).join(" "), parts));
  }

  it("cuts a long name down from its deepest brackets, and keeps what it is called", () => {
    const vector = "std::vector<Trade, std::allocator<Trade> >";
    for (const [name, compact] of [
      [`f(${vector})`, `f(${vector})`],
      [
        `histogram(${vector} const&, unsigned long, int)`,
        "histogram(std::vector<…> const&, unsigned long, int)",
      ],
      [
        `Box<${vector}, ${vector}>::operator<<(int) const`,
        "Box<std::vector<…>, std::vector<…>>::operator<<(…) const",
      ],
      [`sort<Of<${vector}>, long>(${"unsigned long, ".repeat(5)}int)`, "sort<Of<…>, long>(…)"],
      [`<demo::Map<${"long::path::Key, ".repeat(4)}V> as Hash>::hash`, "<demo::Map<…> as Hash>::hash"],
    ]) {
      assert.equal(compactName(name), compact);
      assert.deepEqual(nameParts(compact), nameParts(name));
    }
  });

  it("leaves out a Go import path, but no other path", () => {
    assert.equal(compactName("example.com/shop/cart.(*Cart).Total"), "cart.(*Cart).Total");
    assert.equal(compactName("JS:*sum /app/a.js:3:13"), "JS:*sum /app/a.js:3:13");
  });

  it("matches a short name on whole parts only", () => {
    assert.ok(isShortNameFor(["Vec", "push"], "ns::Vec<int>::push(int)"));
    assert.ok(!isShortNameFor(["push"], "ns::Vec<int>::push_back(int)"));
    assert.ok(!isShortNameFor(["Vec"], "ns::Vec<int>::push(int)"));
  });

  it("gives nested code to the function around it, but not to one that only takes it as an argument", () => {
    for (const name of [
      "a::f::{{closure}}::{{closure}}",
      "f(int)::$_0::operator()() const",
      "a.f.func1.2",
      "a.f-range1",
    ])
      assert.deepEqual([isShortNameFor(["f"], name), isOwnNameFor(["f"], name)], [true, false], name);
    for (const name of [
      "std::sort<f()::{lambda(int)#1}>(int*)",
      "core::call::<a::f::{closure#0}>",
      "f()::Local::g()",
    ])
      assert.ok(!isShortNameFor(["f"], name), name);
  });

  it("reads the symbols of Fortran and Ada only when asked to", () => {
    assert.deepEqual(
      [caselessPath("daxpy_", "fortran"), caselessPath("solver__relax__2", "ada"), nameParts("uv__run")],
      [["daxpy"], ["solver", "relax"], ["uv__run"]],
    );
  });

  it("leaves a name that blows up as it is, and goes on", () => {
    const pairs = Array.from({ length: 34 }, (_, index) => `S${index.toString(36).toUpperCase()}_`);
    const doubling = `_Z1f1pIiiE${pairs.map((last) => `S_I${last}${last}E`).join("")}`;
    assert.equal(demangle(doubling.slice(0, 20)), "f(p<int, int>, p<p<int, int>, p<int, int> >)");
    for (const symbol of [doubling, `_Z1f${"P".repeat(10_000)}i`]) assert.equal(demangle(symbol), symbol);
    assert.equal(demangle("_Z3fooi"), "foo(int)");
  });

  it("takes any text as a symbol", () => {
    const symbol = fc.string({ unit: fc.constantFrom(..."NEIJSTLZvi0139_<>(). "), maxLength: 40 });
    fc.assert(
      fc.property(symbol, (text) => nameParts(demangle(`_Z${text}`)).every(Boolean)),
      runs(1000),
    );
    const other = fc.string({ unit: fc.constantFrom(..."_TQZFSHVAPMaib012379"), maxLength: 40 });
    fc.assert(
      fc.property(fc.constantFrom("_D3", "$s", "_ZGV"), other, (start, text) =>
        Array.isArray(nameParts(start + text)),
      ),
      runs(1000),
    );
  });
});

describe("what an instruction refers to", () => {
  requires(...ASSEMBLER);

  it("is a pointer variable by its own name, though lld puts it between the parts of the offset table", async () => {
    const { code } = await linkedAnalysisOf(
      X86,
      `call qword ptr [rip + hook]
       call qword ptr [rip + outside@GOTPCREL]
       jmp outside@PLT
       ---
       .data; .type hook, @object; hook: .quad f; .size hook, 8`,
    );
    assert.deepEqual(
      code.ops.map(({ instruction }) => instruction.destination.name),
      ["hook", "outside", "outside@plt"],
    );
  });
});
