// Our AArch64 effects against LLVM's instruction tables, on Debian's libraries and on random words.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { effectsOf } from "../../server/isa/aarch64/effects";
import { disassemble } from "../../server/isa/disassemble";
import { distinctInstructions, type Encoding, llvmEffects } from "../oracle/llvmEffects";
import { runs } from "../support/random";
import { sum } from "../support/tools";

const LIBRARIES = "/usr/aarch64-linux-gnu/lib";
const HINTS = "nop|bti|yield|wf[ei]|sevl?|clrex|csdb|dgh|esb|[pt]sb|[di]sb|dmb|p?ssbb";

/** Where we differ on purpose: the instructions, the difference, and why. */
const EXCUSES: [RegExp, RegExp, string][] = [
  [/^blr? |^blra/, /^LLVM reads sp$/, "The callee uses the stack; the instruction does not."],
  [/^bc?\.(al|nv) /, /^LLVM reads nzcv$/, "It branches whatever the flags are."],
  [/^m(rs|sr) /, /^LLVM writes nzcv$/, "LLVM has one entry for all system registers, and assumes the worst."],
  [/^mrs .*nzcv$/, /^we read nzcv$/, "That entry does not know which register is read."],
  [/^cterm/, /^we read nzcv$/, "The manual has it set V from the old C, and keep Z and C."],
  [/^fmov v\d+\.d\[1\]/, /^we read v/, "The lower half is kept."],
  [/^sysl /, /^(we write|LLVM reads) x/, "The manual makes its register a result."],
  [/^(tlbi|ic) \w+$/, /^LLVM reads x/, "The operation takes no register, whatever the field holds."],
  [
    new RegExp(`^(${HINTS}|prf[bhwd]|rdffrs?|setffr|wrffr) `),
    /^LLVM (load|store)s$/,
    "LLVM's way to keep it in place.",
  ],
  [/^(lda?|stl?)x[rp]/, /^LLVM (load|store)s$/, "LLVM counts the exclusive monitor as memory."],
  [/^(ldapurs|stz?gm |dc g?zva)/, /^we (load|store)$/, "LLVM says only that it has side effects."],
];

function differences(ours, theirs) {
  const only = (mine, other, label) =>
    mine.filter((name) => !other.includes(name)).map((name) => `${label} ${name}`);
  const access = (mine, other, verb) => (mine === other ? [] : mine ? `we ${verb}` : `LLVM ${verb}s`);
  const [loads, stores] = ["loads", "stores"].map((kind) => ours.accesses.some((each) => each[kind]));
  return [
    only(ours.reads, theirs.reads, "we read"),
    only(theirs.reads, ours.reads, "LLVM reads"),
    only(ours.writes, theirs.writes, "we write"),
    only(theirs.writes, ours.writes, "LLVM writes"),
    access(loads, theirs.mayLoad, "load"),
    access(stores, theirs.mayStore, "store"),
  ].flat();
}

function assertAgreement(known: Encoding[]) {
  const answers = llvmEffects(
    "aarch64",
    known.map(({ bytes }) => bytes),
  );
  const faults = known.flatMap(({ instruction }, index) => {
    const text = `${instruction.mnemonic} ${instruction.operands}`;
    if (!answers[index]) return `${text}: LLVM cannot decode it`;
    return differences(effectsOf(instruction), answers[index])
      .filter((difference) => !EXCUSES.some(([where, what]) => where.test(text) && what.test(difference)))
      .map((difference) => `${text}: ${difference}`);
  });
  assert.deepEqual(faults.slice(0, 20), []);
}

/** A quarter each are steered to SVE and to NEON or floating point, which hold most of the mnemonics. */
async function randomEncodings(): Promise<Encoding[]> {
  const { seed, numRuns } = runs(60_000);
  const noise = createHash("shake128", { outputLength: numRuns * 4 })
    .update(String(seed))
    .digest();
  for (let start = 0; start + 8 <= noise.length; start += 16) {
    noise[start + 3] = (noise[start + 3] & 0xe1) | 0x04;
    noise[start + 7] |= 0x0e;
  }
  return (await disassemble("aarch64", noise, 0)).map((instruction) => ({
    instruction,
    bytes: noise.subarray(instruction.address, instruction.address + 4),
    count: 1,
  }));
}

const isKnown = ({ instruction }: Encoding) => effectsOf(instruction) !== undefined;
const total = (encodings: Encoding[]) => sum(encodings.map(({ count }) => count));

export async function checkAarch64Library(library: string) {
  const all = await distinctInstructions("aarch64", `${LIBRARIES}/${library}`);
  const known = all.filter(isKnown);
  assert.ok(total(known) / total(all) >= 0.995, `${total(known)} of ${total(all)}`);
  assertAgreement(known);
}

export async function checkRandomWords() {
  const known = (await randomEncodings()).filter(isKnown);
  const mnemonics = new Set(known.map(({ instruction }) => instruction.mnemonic));
  assert.ok(mnemonics.size > 600, `only ${mnemonics.size} mnemonics`);
  assertAgreement(known);
}
