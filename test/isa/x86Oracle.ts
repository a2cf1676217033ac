// Holds our x86-64 effects against LLVM's.

import assert from "node:assert/strict";
import path from "node:path";
import type { ElfAddress } from "../../server/base/address";
import { withDecoder } from "../../server/isa/capstone";
import type { Effects } from "../../server/isa/effects";
import { x86 } from "../../server/isa/x86/set";
import { distinctInstructions, type Encoding, llvmEffects, type LlvmEffects } from "../oracle/llvmEffects";
import { scratch } from "../support/files";
import { run, sum } from "../support/tools";

/** Why we differ, the text of the instructions concerned, and the differences that it explains. */
type Excuse = [reason: string, instruction: RegExp, differences: RegExp];

const EXCUSES: Excuse[] = [
  [
    "An idiom does not wait for its register.",
    /^v?[pk]?(xor|andn|sub|cmp(eq|gt))\w* .*\b(\w+), \3$/,
    /^-reads/,
  ],
  ["A nop does nothing with its operand.", /^nop /, /^-/],
  ["LLVM tracks the x87 stack only on its pseudo-instructions.", /^f/, /^\+(reads|writes) st$/],
  ["LLVM's conditional x87 moves leave out the flags.", /^fcmov/, /^\+reads eflags$/],
  [
    "LLVM describes string instructions by their side effects.",
    /^(rep\w* )?(movs|stos|lods|cmps|scas)[bwdq] /,
    /^\+(loads|stores)$/,
  ],
  [
    "To LLVM a repeat is a prefix with no effects.",
    /^rep\w* (movs|stos|lods|cmps|scas)/,
    /^\+(reads|writes) rcx$/,
  ],
  ["LLVM leaves out the return address.", /\b(call|ret) /, /^\+(reads rsp|writes rsp|loads|stores)$/],
  ["`leave` replaces the stack pointer without reading it.", /^leave/, /^-reads rsp$/],
  ["These only read the accumulator.", /^(cwd|cdq|cqo) /, /^-writes rax$/],
  ["To LLVM, setting one flag reads the others.", /^(clc|stc) /, /^-reads eflags$/],
  ["We have no interrupt flag.", /^(cli|sti) /, /^-\w+ eflags$/],
  ["LLVM lists no registers for these.", /^(loop\w*|syscall) /, /^\+/],
  [
    "The destination is kept on a zero source, a failed compare, or no abort.",
    /^(bsf|bsr|cmpxchg|xbegin) /,
    /^\+reads r/,
  ],
  ["LLVM does not list the saved state.", /^(fx|x)(save|rstor)/, /^\+(reads|writes) (st|[vk]\d+)$/],
  ["These drop upper halves or tags, and no value in use.", /^(vzeroupper|emms) /, /^-writes/],
  [
    "LLVM's reversed encodings of a masked move forget the lanes that are kept.",
    /^vmov\w+ .mm\d+ \{k.\}, .mm/,
    /^\+reads v/,
  ],
  ["LLVM leaves out that an expand loads.", /^vp?expand/, /^\+loads$/],
  [
    "LLVM marks side effects, and intrinsics in general, as touching memory both ways.",
    /^(ud\d|int3?|prefetch\w*|f?emms|cl(flush\w*|wb|demote)|pause|(rd|wr)[fg]sbase|(rd|inc)ssp.|xabort|xend|.fence|(rd|wr)pkru) /,
    /^-(loads|stores)$/,
  ],
  ["The same, for those that only store.", /^(movnt(q|s[sd])|movdiri|v?p?maskmov\w+|fxsave\w*) /, /^-loads$/],
  ["The same, for those that only load.", /^(v?ldmxcsr|f?xrstor\w*) /, /^-stores$/],
  ["Capstone overlooks the prefix that makes this another instruction.", /^wrpkru /, /^\+reads/],
];

function differences(ours: Effects, theirs: LlvmEffects) {
  const facts = (reads: string[], writes: string[], loads: boolean, stores: boolean) =>
    new Set([
      ...reads.map((register) => `reads ${x86.flags.includes(register) ? "eflags" : register}`),
      ...writes.map((register) => `writes ${x86.flags.includes(register) ? "eflags" : register}`),
      ...(loads ? ["loads"] : []),
      ...(stores ? ["stores"] : []),
    ]);
  const has = (kind: string) => ours.accesses.some((access) => access[kind]);
  const we = facts(ours.reads, ours.writes, has("loads"), has("stores"));
  const they = facts(theirs.reads, theirs.writes, theirs.mayLoad, theirs.mayStore);
  // LLVM has a name for each part of a general register, so it need not read the rest.
  const isImplied = (fact: string) => ours.merges.some((kept) => kept[0] === "r" && fact === `reads ${kept}`);
  return [
    ...[...we].filter((fact) => !they.has(fact) && !isImplied(fact)).map((fact) => `+${fact}`),
    ...[...they].filter((fact) => !we.has(fact)).map((fact) => `-${fact}`),
  ];
}

/** `+` marks what only we say, and `-` what only LLVM says. */
export function compareWithLlvm(encodings: Encoding[]) {
  const answers = llvmEffects(
    "x86-64",
    encodings.map(({ bytes }) => bytes),
  );
  const result = { agreed: 0, unknown: [] as Encoding[], disagreements: [] as string[] };
  encodings.forEach((encoding, position) => {
    const { instruction } = encoding;
    const [ours, theirs] = [x86.effectsOf(instruction), answers[position]];
    if (!ours) result.unknown.push(encoding);
    if (!ours || !theirs) return;
    const text = `${instruction.mnemonic} ${instruction.operands}`;
    const unexplained = differences(ours, theirs).filter(
      (difference) =>
        !EXCUSES.some(([, applies, explains]) => applies.test(text) && explains.test(difference)),
    );
    if (unexplained.length === 0) result.agreed++;
    else result.disagreements.push(`${text} (${theirs.opcode}): ${unexplained.join(", ")}`);
  });
  return result;
}

const SLOT_SIZE = 16;
const NOP = 0x90;
const SIZES = {
  BYTE: 1,
  WORD: 2,
  DWORD: 4,
  QWORD: 8,
  TBYTE: 10,
  OWORD: 16,
  XMMWORD: 16,
  YMMWORD: 32,
  ZMMWORD: 64,
};

/** The accesses whose size is not the one that objdump prints. Intel and AMD differ on the size of some branches. */
export function wrongSizes(encodings: Encoding[]) {
  const sized = encodings.flatMap(({ instruction, bytes }) => {
    const size =
      instruction.operands.includes("[") &&
      !/call|jmp/.test(instruction.mnemonic) &&
      x86.effectsOf(instruction)?.accesses[0]?.bytes;
    return size ? [{ instruction, bytes, size }] : [];
  });
  // Nops between them bring objdump back in step, should it take one for another length.
  const code = Buffer.alloc(sized.length * SLOT_SIZE, NOP);
  sized.forEach(({ bytes }, slot) => code.set(bytes, slot * SLOT_SIZE));
  const listing = run("objdump", [
    "-D",
    "-bbinary",
    "-mi386:x86-64",
    "-Mintel",
    "--no-show-raw-insn",
    path.join(scratch({ code }), "code"),
  ]);
  const printed = [...listing.matchAll(/^ *(\w*0):\t.*?(\w+) (?:PTR|BCST)/gm)];
  assert.ok(printed.length > sized.length * 0.9);
  return printed.flatMap(([, address, name]) => {
    const { instruction, size } = sized[parseInt(address, 16) / SLOT_SIZE];
    return size === SIZES[name] ? [] : [`${instruction.mnemonic} ${instruction.operands}: ${name}`];
  });
}

const product = (...choices: number[][][]): number[][] =>
  choices.reduce((starts, ends) => starts.flatMap((start) => ends.map((end) => [...start, ...end])), [[]]);
const each = (count: number, bytes: (value: number) => number[]) =>
  Array.from({ length: count }, (_, value) => bytes(value));

/** What leads up to an opcode: legacy prefixes and escapes, then VEX and EVEX with each map, prefix and W bit. */
function leadIns() {
  const maps = (escape: number, high: number) => each(3, (map) => [escape, high | (map + 1)]);
  const third = (fixed: number) => each(8, (bits) => [fixed | ((bits & 4) << 5) | (bits & 3)]);
  return {
    legacy: product([[], [0x66], [0xf2], [0xf3], [0x48]], [[], [0x0f], [0x0f, 0x38], [0x0f, 0x3a]]),
    vex: product(maps(0xc4, 0xe0), [0x78, 0x7c, 0x48, 0x4c].flatMap(third)),
    evex: product(maps(0x62, 0xf0), [0x7c, 0x4c].flatMap(third), [[0x08], [0x4a], [0xca]]),
  };
}

/** Long enough for most, and no instruction of its own. */
const IMMEDIATE = [6, 6, 6, 6];

/** Every opcode that capstone knows, with registers and with memory, whether or not a program here uses it. */
export async function everyOpcode(): Promise<Encoding[]> {
  const { legacy, vex, evex } = leadIns();
  const opcodes = each(256, (opcode) => [opcode]);
  const operands = (register: number) => [[0xc7 | (register << 3)], [0x04 | (register << 3), 0xaf]];
  const candidates = [
    ...product(
      legacy,
      opcodes,
      each(8, (register) => [register]).flatMap(([register]) => operands(register)),
    ),
    ...product([...vex, ...evex], opcodes, operands(1)),
  ];
  return withDecoder("x86-64", (decode) =>
    candidates.flatMap((start) => {
      const code = Buffer.from([...start, ...IMMEDIATE]);
      const [first] = decode(code, 0);
      if (!first) return [];
      return [
        {
          instruction: { ...first, address: 0 as ElfAddress },
          bytes: code.subarray(0, first.size),
          count: 1,
        },
      ];
    }),
  );
}

export async function checkX86Library(library: string) {
  const encodings = await distinctInstructions("x86-64", `/usr/lib/x86_64-linux-gnu/${library}`);
  const { agreed, unknown, disagreements } = compareWithLlvm(encodings);
  const total = (list) => sum(list.map(({ count }) => count));
  assert.ok(total(unknown) / total(encodings) <= 0.005, `${total(unknown)} are unknown`);
  assert.deepEqual(disagreements, []);
  assert.ok(agreed / encodings.length >= 0.995);
  assert.deepEqual(wrongSizes(encodings), []);
}
