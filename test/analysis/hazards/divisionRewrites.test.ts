import assert from "node:assert/strict";
import { requires } from "../../support/tools";
import { X86 } from "../check";
import { checkRewrites, RUNNERS } from "./execute";

const CORE = "neoverse-n1";

describe("the rewrites of constant-division, when they are run", () => {
  requires(...RUNNERS);
  const RULE = "constant-division";

  const DIVISORS = [
    1n,
    2n,
    3n,
    6n,
    7n,
    10n,
    14n,
    15n,
    641n,
    4096n,
    1000000007n,
    -2n,
    -3n,
    -7n,
    -8n,
    2n ** 31n,
    2n ** 31n + 1n,
  ];
  const WIDE_DIVISORS = [2n ** 32n, 10n ** 18n, 2n ** 63n - 1n, 2n ** 63n];
  const kinds = [32, 64].flatMap((bits) => [true, false].map((isSigned) => ({ bits, isSigned })));
  const divisorsOf = (bits: number) =>
    [...DIVISORS, ...(bits === 64 ? WIDE_DIVISORS : [])].map((divisor) => BigInt.asUintN(bits, divisor));

  /** `spell` writes one division, whose results go to two words of the destination. */
  async function checkAll(
    core: string,
    variants: unknown[],
    spell: (division, slot: number, variant) => string,
  ) {
    const cases = kinds.flatMap((kind) =>
      variants.map((variant) =>
        divisorsOf(kind.bits).map((divisor, slot) => spell({ ...kind, divisor }, slot * 16, variant)),
      ),
    );
    const start = core === X86 ? "mov r8, rdx" : "";
    const end = core === X86 ? "xor edx, edx; xor eax, eax; ret" : "mov x0, #0; ret";
    const rewrites = await checkRewrites(
      RULE,
      core,
      cases.map((lines) => [start, ...lines, end].join("\n")),
    );
    assert.deepEqual(
      rewrites.map(({ length }) => length),
      cases.map(({ length }) => length),
    );
  }

  it("gives what sdiv and udiv give", () =>
    checkAll(CORE, ["separate", "in place", "modulo"], ({ bits, isSigned, divisor }, slot, variant) => {
      const parts = [0n, 16n, 32n, 48n].map(
        (shift) => `mov${shift ? "k" : "z"} x3, #${(divisor >> shift) & 0xffffn}, lsl #${shift}`,
      );
      const result = variant === "in place" ? 4 : 5;
      const divide = `${isSigned ? "sdiv" : "udiv"} R${result}, R4, R3; ${variant === "modulo" ? "msub R5, R5, R3, R4" : ""}`;
      return [
        ...parts,
        "mov x4, x2",
        divide.replaceAll("R", bits === 64 ? "x" : "w"),
        `stp x${result}, x3, [x0, #${slot}]`,
      ].join("; ");
    }));

  it("gives what idiv and div give", () =>
    checkAll(X86, ["rax", "rdx", "rcx"], ({ bits, isSigned, divisor }, slot, alsoKept) => {
      const extend = isSigned ? (bits === 64 ? "cqo" : "cdq") : "xor edx, edx";
      const divide = `${isSigned ? "idiv" : "div"} ${bits === 64 ? "rcx" : "ecx"}`;
      const keep = `mov [rdi + ${slot}], rax; mov [rdi + ${slot + 8}], ${alsoKept}`;
      return `movabs rcx, ${divisor}; mov ${bits === 64 ? "rax, r8" : "eax, r8d"}; ${extend}; ${divide}; ${keep}`;
    }));
});
