import assert from "node:assert/strict";
import { casesIn, modulesDeclaredIn } from "../../server/measure/targets/cases";

const found = (file, text, modules?) =>
  casesIn(file, text, modules).map(({ name, line, args }) => [name, line, args[0]]);

describe("the tests and benchmarks in a source file", () => {
  it("are found in Rust with their modules, and not in comments or strings", () => {
    const text = [
      'mod outer { mod inner; fn helper() { let _ = "} #[test] fn no() {"; }',
      "  #[cfg(test)] mod tests {",
      '    #[tokio::test(flavor = "x")]',
      "    #[should_panic]",
      "    async fn waits() {}",
      "  }",
      "}",
      "// #[test] fn gone() {}",
      "#[bench] fn quick(b: &mut Bencher) {}",
      'fn all(c: &mut Criterion) { c.bench_function("sum (é)", |b| {}); }',
    ];
    const expected = [
      ["top::outer::tests::waits", 5, "top::outer::tests::waits"],
      ["top::quick", 9, "top::quick"],
      ["sum (é)", 10, "--bench"],
    ];
    for (const end of ["\n", "\r\n"]) assert.deepEqual(found("a.rs", text.join(end), ["top"]), expected);
    assert.deepEqual(modulesDeclaredIn(text.join("\n")), [["outer", "inner"]]);
  });

  it("are found in Go by the rules of go test", () => {
    const text =
      "func TestÉté(t *testing.T) {}\nfunc Testify(t *testing.T) {}\nfunc TestMain(m *testing.M) {}\nfunc Benchmark_x(b *testing.B) {}";
    assert.deepEqual(
      found("a_test.go", text).map(([name]) => name),
      ["TestÉté", "Benchmark_x"],
    );
    assert.deepEqual(found("a.go", text), []);
  });

  it("get the filter that each macro of GoogleTest and Google Benchmark needs", () => {
    const text = [
      "TEST_F(A,\n  B) {}",
      "TEST_P(A, C) {}",
      "TYPED_TEST(T, D) {}",
      "TYPED_TEST_P(T, E) {}",
      "template <class T> void BM_X(benchmark::State &) {}",
      "BENCHMARK_TEMPLATE(BM_X, int);",
      "BENCHMARK_TEMPLATE(BM_X, long);",
      "BENCHMARK_DEFINE_F(Fix, Y)(benchmark::State &) {}",
      "BENCHMARK_REGISTER_F(Fix, Y);",
      "BENCHMARK_MAIN();",
    ].join("\n");
    assert.deepEqual(found("a.cpp", text), [
      ["A.B", 1, "--gtest_filter=A.B"],
      ["A.C", 3, "--gtest_filter=*/A.C/*"],
      ["T.D", 4, "--gtest_filter=T/*.D"],
      ["T.E", 5, "--gtest_filter=*/T/*.E"],
      ["BM_X", 6, "--benchmark_filter=^BM_X($|[/<])"],
      ["Fix/Y", 9, "--benchmark_filter=^Fix(<.*>)?/Y($|/)"],
    ]);
  });
});
