// What a reader is shown of an instruction: its AT&T spelling against objdump, and its meaning.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { groupBy, lazy } from "../../server/base/collections";
import { attSpellings, disassemble } from "../../server/isa/disassemble";
import { meaningOf } from "../../server/isa/meanings/meaning";
import { distinctInstructions } from "../oracle/llvmEffects";
import { scratch } from "../support/files";
import { requires, run, sum } from "../support/tools";

const LIBCS = {
  "x86-64": lazy(() => distinctInstructions("x86-64", "/usr/lib/x86_64-linux-gnu/libc.so.6")),
  aarch64: lazy(() => distinctInstructions("aarch64", "/usr/aarch64-linux-gnu/lib/libc.so.6")),
};

/** objdump writes an x87 instruction's implied `%st`, and has other names for a few more. */
const OTHER_SPELLINGS = /^(\.inst |nop $|wait |xabort |f\w+ %st\(\d\)$)/;

/** What the two tools write differently, though it means the same. */
function operandsOf(text: string, bits: number) {
  return text
    .replace(/\s|#.*/g, "")
    .replace(/-?\b(0x[\da-f]+|\d+)\b/g, (number) => {
      const value = number.startsWith("-") ? -BigInt(number.slice(1)) : BigInt(number);
      return String(BigInt.asIntN(bits, value));
    })
    .replace(/\b0\(/g, "(")
    .replace(/,1\)/g, ")")
    .replace(/%[cde]s:/g, "");
}

describe("AT&T syntax", () => {
  requires("x86-64", "objdump");

  it("reads as in objdump, on each form of instruction in libc", async () => {
    const shapes = groupBy(await LIBCS["x86-64"](), ({ instruction: { mnemonic, operands } }) =>
      `${mnemonic} ${operands}`.replace(/\b0x\w+/g, "N"),
    );
    const bytes = Buffer.concat([...shapes.values()].map(([first]) => first.bytes));
    const file = path.join(scratch(), "code");
    fs.writeFileSync(file, bytes);
    const dump = run("objdump", ["-D", "-bbinary", "-mi386:x86-64", "--no-show-raw-insn", file]);
    const theirs = new Map(
      [...dump.matchAll(/^ *(\w+):\t(.*)/gm)].map(([, at, text]) => [parseInt(at, 16), text]),
    );
    const instructions = await disassemble("x86-64", bytes, 0);
    const spellings = await attSpellings(instructions, bytes);
    const differences = instructions.flatMap(({ address, mnemonic: intel }, index) => {
      const { mnemonic, operands } = spellings[index];
      const [, name, rest] = /^(?:(?:lock|rep\w*|notrack|bnd|data16|cs) )*(\S+) *(.*)/.exec(
        theirs.get(address),
      );
      const ours = mnemonic.split(" ").at(-1);
      const bits = { b: 8, w: 16, l: 32 }[ours.at(-1)] ?? 64;
      const shown =
        /^(sh|sa|ro)/.test(ours) && !rest.startsWith("$") ? operands.replace("$1, ", "") : operands;
      const isSame =
        [ours, ours.replace(/[bwlq]$/, "")].includes(name) &&
        operandsOf(shown, bits) === operandsOf(rest, bits);
      return isSame || OTHER_SPELLINGS.test(`${intel} ${operands}`)
        ? []
        : [`${mnemonic} ${operands} | ${theirs.get(address)}`];
    });
    assert.deepEqual(differences, []);
    assert.ok(instructions.length > 10_000);
  });
});

describe("the meanings of instructions", () => {
  requires("x86-64", "aarch64-linux-gnu-gcc");

  for (const [architecture, libc] of Object.entries(LIBCS)) {
    it(`cover 99.9% of libc for ${architecture}, in whole sentences`, async () => {
      const known = (await libc()).filter(({ instruction }) => instruction.mnemonic !== ".inst");
      const byMnemonic = [...groupBy(known, ({ instruction }) => instruction.mnemonic).values()];
      const meaningIn = ([{ instruction }]) => meaningOf(architecture, instruction);
      const missing = byMnemonic.filter((group) => !meaningIn(group));
      const total = (list) => sum(list.map(({ count }) => count));
      assert.ok(total(missing.flat()) / total(known) <= 0.001);
      assert.ok(missing.length / byMnemonic.length <= 0.02);
      for (const meaning of byMnemonic.map(meaningIn).filter(Boolean))
        assert.match(meaning, /^[A-Z](?!.*(<|undefined [^i]| \.| ,)).*\.$/);
    });
  }
});
