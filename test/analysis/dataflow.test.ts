import assert from "node:assert/strict";
import { constantIn } from "../../server/analysis/values/constants";
import { isUnchangedBetween, onlyProducer, producersOf } from "../../server/analysis/values/defUse";
import { livenessAfter } from "../../server/analysis/values/liveness";
import { overlapsIn } from "../../server/analysis/values/overlaps";
import { Path } from "../../server/analysis/values/path";
import { analysisOf, X86 } from "./check";

const N1 = "neoverse-n1";
const opsOf = async (core, assembly) => (await analysisOf(core, assembly)).code.ops;

describe("dataflow", () => {
  it("finds producers across joins and back edges", async () => {
    const ops = await opsOf(N1, "mov x2, #1\n 1: add x3, x2, x4\n mov w2, #2\n cbnz x3, 1b\n ret");
    assert.deepEqual(
      producersOf(ops[1], "x2")
        .ops.map(({ index }) => index)
        .sort(),
      [0, 2],
    );
    assert.equal(onlyProducer(ops[1], "x2"), undefined);
    assert.equal(onlyProducer(ops[3], "x3"), ops[1]);
    assert.equal(producersOf(ops[1], "x4").isComplete, false);
    assert.deepEqual(
      [isUnchangedBetween(ops[0], ops[1], "x2"), isUnchangedBetween(ops[0], ops[1], "x4")],
      [false, true],
    );
  });

  it("follows x86's flags by group", async () => {
    const ops = await opsOf(X86, "add rax, rcx\n dec rsi\n adc rdx, 0\n ret");
    assert.equal(onlyProducer(ops[2], "cf"), ops[0]);
    assert.deepEqual([livenessAfter(ops[0], "cf"), livenessAfter(ops[0], "zf")], ["live", "dead"]);
  });

  const LIVENESS = [
    ["x9", "ret", "dead"],
    ["x0", "ret", "live"],
    ["x1", "ret", "maybeResult"],
    ["x19", "ret", "live"],
    ["x9", "mov w9, #1\n str x9, [x0]\n ret", "dead"],
    ["x9", "movk x9, #1\n ret", "live"],
    ["x9", "cbz x0, 1f\n mov x9, #1\n 1: str x9, [x0]\n ret", "live"],
    ["x3", "blr x20\n ret", "live"],
    ["x9", "blr x20\n str x9, [x0]\n ret", "live"],
    ["x9", ".inst 0x00010000\n ret", "live"],
    ["x9", "br x20", "live"],
  ];
  for (const [register, rest, liveness] of LIVENESS) {
    it(`has ${register} ${liveness} before ${rest.replaceAll("\n", ";")}`, async () => {
      assert.equal(livenessAfter((await opsOf(N1, `nop\n ${rest}`))[0], register), liveness);
    });
  }

  it("works out constants, but not past a call", async () => {
    const ops = await opsOf(N1, "mov w9, #0xcccd\n movk w9, #0xcccc, lsl #16\n mov x10, x9\n blr x20\n ret");
    assert.equal(constantIn(ops[3], "x10").value, 0xcccccccdn);
    assert.equal(constantIn(ops[4], "x10"), undefined);
  });

  it("sees that differently written addresses overlap", async () => {
    const ops = await opsOf(
      N1,
      "str w2, [x0, #12]\n add x1, x0, #8\n ldr x3, [x1], #8\n ldr x4, [x1]\n ldr x5, [x6, #12]\n ret",
    );
    assert.deepEqual(
      overlapsIn(new Path(ops).places()).map(({ store, load }) => [store.op.index, load.op.index]),
      [[0, 2]],
    );
  });

  const PATTERNS = [
    [N1, "ldr x2, [x0], #8", { kind: "strided", bytes: 8 }],
    [N1, "ldr x2, [x0, x3, lsl #3]\n add x3, x3, #512", { kind: "strided", bytes: 4096 }],
    [N1, "ldr x2, [x0]\n add x0, x0, x9", { kind: "strided", bytes: 40000 }],
    [N1, "ldr x2, [x0]\n add x0, x0, x5", { kind: "strided", bytes: undefined }],
    [N1, "ldr x2, [x0, #8]", { kind: "fixed" }],
    [N1, "ldr x2, [sp, #8]", { kind: "stack" }],
    [N1, "ldr x2, [x2, #8]", { kind: "chase" }],
    [N1, "ldr w3, [x4], #4\n ldr x2, [x0, x3, lsl #3]", { kind: "indirect" }],
    [N1, "ldr x4, [x0], #8\n ldr x2, [x4]", { kind: "indirect" }],
    [N1, "and x3, x2, #255\n ldr x2, [x0, x3, lsl #3]", { kind: "small-table" }],
    [N1, "mul x3, x3, x5\n ldr x2, [x0, x3]", { kind: "scattered" }],
    [N1, "ldr x4, [x0], #16\n ldur x2, [x0, #-8]", { kind: "same-line" }],
    [N1, "ldr x4, [x6]\n add x3, x3, #1\n ldr x2, [x4, x3, lsl #3]", { kind: "strided", bytes: 8 }],
    [N1, "ld1d {z0.d}, p0/z, [x0, x2, lsl #3]\n incd x2", { kind: "vector-stream" }],
    [N1, "ldrb w3, [x4], #1\n eor w3, w3, w2, lsr #24\n ldr w2, [x0, w3, uxtw #2]", { kind: "small-table" }],
    [
      N1,
      "tbz x5, #0, 2f\n str x0, [sp]\n blr x20\n ldr x0, [sp]\n 2: ldr d1, [x0]\n str d1, [x0], #8",
      { kind: "strided", bytes: 8 },
    ],
    [X86, "add rax, [rdi + rcx * 4]\n sub rcx, 2", { kind: "strided", bytes: -8 }],
    [X86, "movzx ecx, al\n xor rax, [rdi + rcx * 8]", { kind: "small-table" }],
    [X86, "mov rdi, [rdi]\n mov rax, [rdi + 128]", { kind: "chase" }],
  ];
  for (const [core, body, expected] of PATTERNS as [string, string, { kind: string; bytes?: number }][]) {
    it(`calls the last load of ${body.replaceAll("\n", ";")} ${expected.kind}`, async () => {
      const loop =
        core === X86
          ? `1: ${body}\n dec rsi\n jnz 1b`
          : `mov x9, #40000\n 1: ${body}\n subs x1, x1, #1\n b.ne 1b`;
      const load = (await opsOf(core, loop)).findLast(({ loads }) => loads);
      const { kind, bytes } = load.code.patterns.of(load) as typeof expected;
      assert.deepEqual({ kind, bytes }, { bytes: undefined, ...expected });
    });
  }
});

describe("induction variables and exit tests", () => {
  const pathOf = async (core, body) => (await analysisOf(core, `1: ${body} 1b; ret`)).diagnoses()[0].values;

  it("are registers that step by a constant, or by what the loop leaves alone", async () => {
    const path = await pathOf(
      N1,
      "ldr x2, [x0], #8; add x3, x3, x9; add x4, x4, x2; addvl x5, x1, #1; cbnz x2,",
    );
    const inductions = path.ops.flatMap((op) =>
      op.effects.writes.filter((name) => path.isInduction(op, name)),
    );
    assert.deepEqual(inductions, ["x0", "x3"]);
  });

  for (const [core, body, test] of [
    [N1, "add x0, x0, #4; cmp x0, x1; b.ne", "cmp x0, x1"],
    [X86, "add rax, [rdi]; dec rsi; jnz", "dec rsi"],
    [N1, "ldr x2, [x0], #8; cmp x2, x1; b.ne", undefined],
    [X86, "add rdi, 8; cmp [rdi], rax; jne", undefined],
  ]) {
    it(`finds ${test ?? "no counted exit"} in ${body}`, async () => {
      assert.equal((await pathOf(core, body)).exitTest()?.[0].text, test);
    });
  }
});
