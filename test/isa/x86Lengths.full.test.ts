import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { withDecoder } from "../../server/isa/capstone";
import { decodeCode } from "../../server/isa/disassemble";
import { x86 } from "../../server/isa/x86/set";
import { scratch } from "../support/files";
import { requires, run } from "../support/tools";

const SLOT_SIZE = 20;
const NOP = 0x90;
/** A register, and memory with an index and a displacement, in another group of opcodes. */
const OPERANDS = [[0xc1], [0x94, 0x90]];

/** LLVM also reads a prefix after REX2, and a jump with one, which the CPU refuses. */
const INVALID = /<unknown>|^(j\w+|call|[c-gs]s|addr32|data16|lock|rep(ne)?|rex64)\b/;

const evex = (first: number, maps: number[], seconds: number[], third = 0x08) =>
  maps.flatMap((map) => seconds.map((second) => [0x62, first | map, second, third]));

const PREFIXES = {
  REX2: [0x10, 0x58, 0x90, 0xd9, 0x00]
    .map((payload) => [0xd5, payload])
    .concat([
      [0x66, 0xd5, 0x50],
      [0xf3, 0xd5, 0x90],
    ]),
  "EVEX for general registers": [
    ...evex(0xf0, [4], [0x7c, 0x7d, 0xfc, 0x7e, 0x7f]),
    ...evex(0xf0, [4], [0x7c], 0x18),
  ],
  "EVEX with r16 to r31 in its address": [
    ...evex(0xf8, [1, 2, 3], [0x7c, 0x7d]),
    ...evex(0xf0, [1, 2, 3], [0x78, 0x79]),
  ],
  "EVEX with r16 to r31 as an operand": evex(0xe0, [1, 2, 3], [0x7c, 0x7d, 0x7e, 0x7f]),
  "old prefixes": [[], [0x66], [0xf2], [0xf3]].flatMap((prefix) =>
    [[0x0f], [0x0f, 0x38], [0x0f, 0x3a]].map((escape) => [...prefix, ...escape]),
  ),
  "EVEX for half precision, masks and bits": evex(0xf0, [1, 2, 3, 5, 6, 7], [0x7c, 0x7d, 0x7e, 0x7f]),
  VEX: [1, 2, 3, 7].flatMap((map) => [0x78, 0x79, 0x7a, 0x7b].map((last) => [0xc4, 0xe0 | map, last])),
};

/** LLVM's reading of each encoding that it knows. */
function readByLlvm(encodings: Buffer[]) {
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, "code"), Buffer.concat(encodings));
  fs.writeFileSync(path.join(cwd, "code.s"), '.incbin "code"\n');
  run("llvm-mc-19", ["-triple=x86_64", "-filetype=obj", "code.s", "-o", "code.o"], { cwd });
  const text = run("llvm-objdump-19", ["-dz", "-Mintel", "code.o"], { cwd });
  return [...text.matchAll(/^ *([\da-f]+): ((?:[\da-f]{2} )+) *\t(?!nop\n)(.*)/gm)]
    .map(([, address, bytes, text]) => ({
      slot: parseInt(address, 16) / SLOT_SIZE,
      size: bytes.length / 3,
      text,
    }))
    .filter(({ slot, text, size }) => Number.isInteger(slot) && !INVALID.test(text) && size > 2);
}

/** REX2 names its opcode map itself, and takes the place of REX. */
const isEscapeAfterRex2 = (bytes: Buffer) =>
  /^(66|f3)?d5[0-7].(0f|4.|c[45]|62|d5)/.test(bytes.toString("hex"));

const registersIn = (text: string) => text.match(/\br(1[6-9]|[23]\d)/g) ?? [];

describe("x86 instructions that are newer than the disassembler", () => {
  requires("llvm-mc-19", "llvm-objdump-19");

  for (const [kind, prefixes] of Object.entries(PREFIXES)) {
    it(`keeps their length, and invents nothing: ${kind}`, async () => {
      const encodings = prefixes.flatMap((prefix) =>
        Array.from({ length: 256 }, (_, opcode) =>
          OPERANDS.map((operand) =>
            Buffer.alloc(SLOT_SIZE, NOP).fill(
              Buffer.from([...prefix, opcode, ...operand]),
              0,
              prefix.length + 1 + operand.length,
            ),
          ),
        ).flat(),
      );
      const expected = readByLlvm(encodings).filter(({ slot }) => !isEscapeAfterRex2(encodings[slot]));
      const wrong = await withDecoder("x86-64", (decode) =>
        expected.flatMap(({ slot, size, text }) => {
          const [ours] = decodeCode(x86, decode, encodings[slot].subarray(0, size + 4), 0);
          const isInvented = ours.mnemonic !== ".inst" && registersIn(text).length > 0;
          const hex = encodings[slot].toString("hex", 0, size);
          return ours.size !== size || isInvented
            ? `${hex} is ${text}, not ${ours.mnemonic} ${ours.operands}`
            : [];
        }),
      );
      assert.ok(expected.length > 200);
      assert.deepEqual(wrong, []);
    });
  }
});
