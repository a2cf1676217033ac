// Sorts instructions into the kinds of work that the core tables give figures for.

import type { Effects, Operation, RegisterOperand } from "../effects";
import type { Architecture } from "../instruction";

/** Kinds that some core treats apart from the rest of their operation. */
type Kind =
  | "registerMove" // Between general registers, or of zero into one.
  | "vectorMove"
  | "flagInteger" // Sets the flags.
  | "flagLogic" // `ands`, `bics` and `tst` of two registers.
  | "scaledInteger" // Logic with a shifted operand, or arithmetic with one shifted left by up to 4.
  | "shiftedInteger" // Arithmetic with any other shift, or an extension.
  | "shift"
  | "select"
  | "bitInsert"
  | "bitExtract" // `extr`, and `ror` by a constant.
  | "bitCount" // On x86: `popcnt`, `lzcnt` and `tzcnt`.
  | "bitScan" // On x86: `bsf`, `bsr`, `pdep`, `pext`, and double shifts.
  | "countElements" // SVE's `inc`, `dec` and `cnt`.
  | "multiplyAdd"
  | "multiplyHigh"
  | "loadPair"
  | "storePair"
  | "vectorLoad"
  | "vectorLoadPair"
  | "vectorStore"
  | "quadStore"
  | "quadPairStore"
  | "laneLoad" // Into one lane, or all of them.
  | "structureLoad"
  | "structureStore"
  | "writeback" // The extra work of a pre- or post-index.
  | "loadIndex" // The extra work of an index register, in a load of a general register.
  | "storeIndex" // The same in a store of one.
  | "quadIndex" // The same in a load or store of a q register.
  | "floatCompare"
  | "vectorDivide"
  | "vectorIntegerDivide"
  | "vectorSquareRoot"
  | "vectorConvert"
  | "convertToGeneral"
  | "convertFromGeneral"
  | "transferToGeneral"
  | "insertFromGeneral"
  | "vectorShift"
  | "vectorAccumulate" // Adds a shifted, paired or absolute value to its destination.
  | "longMultiply" // Of vectors, into lanes twice as wide.
  | "wordMultiply" // On x86: `pmulld` and `pmullq`.
  | "scalableMultiply"
  | "dotProduct"
  | "orderedReduce" // `fadda`.
  | "loopPredicate" // SVE's `while`.
  | "vectorPredicate"; // A compare of vectors into a predicate.

/** With 64 at its end, it holds for 64-bit values or lanes only. */
export type Variant = Kind | `${Kind | Operation}64`;

interface Work {
  /** The most specific first. The operation itself stands behind them all. */
  variants: Variant[];
  /** What its address mode adds, on a core that lists it. */
  addressing?: Variant;
  /** How many times over it needs the pipes: once for each vector register that it loads or stores. */
  turns: number;
}

interface Subject {
  mnemonic: string;
  effects: Effects;
  registers: RegisterOperand[];
}

type Test = RegExp | ((subject: Subject) => boolean);
type Kinds = Partial<Record<Operation, [Kind, Test][]>>;

const MAX_CHEAP_SHIFT = 4;
const ARITHMETIC = /^(adds?|subs?|negs?|cmp|cmn)$/;
const MULTIPLIES_WORDS = /^[su]m(add|sub|neg|ul)l$/;

const isVector = ({ registerClass }: RegisterOperand): boolean => registerClass === "vector";
const usesVectors = ({ registers }: Subject): boolean => registers.some(isVector);
const hasLanes = ({ effects, registers }: Subject): boolean =>
  effects.bits > 64 || registers.some(({ text }) => text.includes("."));
const toGeneral = ({ registers }: Subject): boolean => registers.length > 0 && !isVector(registers[0]);
const fromGeneral = ({ registers }: Subject): boolean =>
  registers.slice(1).some(({ register }) => /^[xr]/.test(register));
const namesLane = ({ registers }: Subject): boolean => registers[0]?.lane !== undefined;

const COMMON_MOVES: [Kind, Test][] = [
  ["vectorMove", usesVectors],
  ["registerMove", ({ effects, registers }) => registers.length === 2 || effects.constant === 0n],
];

const KINDS: Record<Architecture, Kinds> = {
  aarch64: {
    move: COMMON_MOVES,
    integer: [
      ["countElements", /^(sq|uq)?(inc|dec|cnt)[bhwdp]$|^(add[vp]|rdv)l$/],
      ["flagLogic", ({ mnemonic, effects }) => /^(ands|bics|tst)$/.test(mnemonic) && !hasImmediate(effects)],
      ["shiftedInteger", hasCostlyShift],
      ["scaledInteger", ({ registers }) => registers.some(({ modifier }) => modifier)],
      ["flagInteger", ({ effects }) => effects.writes.includes("nzcv")],
      ["bitInsert", /^bf/],
      ["bitExtract", ({ mnemonic, effects }) => /^(extr|ror)$/.test(mnemonic) && hasImmediate(effects)],
    ],
    multiply: [
      ["multiplyHigh", /mulh$/],
      ["multiplyAdd", /add|sub/],
    ],
    load: [
      ["laneLoad", (subject) => /^ld\dr$/.test(subject.mnemonic) || namesLane(subject)],
      ["structureLoad", /^ld[234]/],
      ["vectorLoadPair", (subject) => /^ldn?p/.test(subject.mnemonic) && usesVectors(subject)],
      ["vectorLoad", usesVectors],
      ["loadPair", /^ldn?p/],
    ],
    store: [
      ["structureStore", /^st[234]/],
      ["quadPairStore", ({ mnemonic, effects }) => effects.bits > 64 && /^stn?p/.test(mnemonic)],
      ["quadStore", ({ effects }) => effects.bits > 64],
      ["vectorStore", usesVectors],
      ["storePair", /^stn?p/],
    ],
    divide: [["vectorIntegerDivide", usesVectors]],
    floatDivide: [["vectorDivide", hasLanes]],
    squareRoot: [["vectorSquareRoot", hasLanes]],
    floatOther: [["floatCompare", ({ effects }) => effects.writes.some((name) => !name.startsWith("v"))]],
    convert: [
      ["convertToGeneral", toGeneral],
      ["convertFromGeneral", fromGeneral],
      ["vectorConvert", ({ effects }) => effects.bits > 64],
    ],
    transfer: [
      ["transferToGeneral", toGeneral],
      ["insertFromGeneral", namesLane],
    ],
    vectorInteger: [
      ["vectorAccumulate", /^[su](r?sra|adalp|aba)/],
      ["vectorShift", /sh[lr]|xtl|^(ls[lr]|asr|s[lr]i)/],
    ],
    vectorMultiply: [
      ["dotProduct", /dot|mmla/],
      ["longMultiply", /(mul|mla|mls)l/],
      ["scalableMultiply", ({ registers }) => registers[0].text.startsWith("z")],
    ],
    reduce: [["orderedReduce", /^fadda$/]],
    predicate: [
      ["loopPredicate", /^while/],
      ["vectorPredicate", usesVectors],
    ],
  },
  "x86-64": {
    move: COMMON_MOVES,
    integer: [
      ["registerMove", ({ effects }) => effects.constant === 0n],
      ["bitCount", /cnt$/],
      ["bitScan", /^(bs[fr]|pdep|pext|sh[lr]d)$/],
      ["shift", /^(s[ah][lr]|ro[lr])x?$/],
      ["select", /^(cmov|set)/],
    ],
    multiply: [["multiplyHigh", ({ effects }) => effects.operands.length === 1]],
    load: [["vectorLoad", usesVectors]],
    store: [["vectorStore", usesVectors]],
    floatOther: [["floatCompare", /comi/]],
    convert: [
      ["convertToGeneral", toGeneral],
      ["convertFromGeneral", fromGeneral],
    ],
    vectorInteger: [["vectorShift", /^v?ps(ll|rl|ra)/]],
    vectorMultiply: [["wordMultiply", /pmull[dq]$/]],
  },
};

export function workOf(architecture: Architecture, mnemonic: string, effects: Effects): Work {
  const { operation, operands, laneBits, bits } = effects;
  const registers = operands.filter((operand) => operand.kind === "register");
  const subject = { mnemonic, effects, registers };
  const kinds = (KINDS[architecture][operation] ?? [])
    .filter(([, test]) => (test instanceof RegExp ? test.test(mnemonic) : test(subject)))
    .map(([kind]) => kind);
  const is64 = (laneBits ?? bits) === 64 && !MULTIPLIES_WORDS.test(mnemonic);
  const isMemory = operation === "load" || operation === "store";
  return {
    variants: is64 ? [...kinds.flatMap((kind) => [`${kind}64` as const, kind]), `${operation}64`] : kinds,
    addressing: addressingOf(subject),
    turns: isMemory ? turnsOf(registers.filter(isVector)) : 1,
  };
}

function addressingOf({ effects, registers }: Subject): Variant | undefined {
  const access = effects.accesses.at(0);
  if (access?.step !== undefined) return "writeback";
  if (!access?.index) return undefined;
  if (registers[0]?.text.startsWith("q")) return "quadIndex";
  if (registers.some(isVector)) return undefined;
  return access.loads ? "loadIndex" : "storeIndex";
}

/** Registers of up to 64 bits go two at a time. */
function turnsOf(vectors: RegisterOperand[]): number {
  return Math.max(1, vectors.some(({ bits }) => bits > 64) ? vectors.length : Math.ceil(vectors.length / 2));
}

function hasImmediate({ operands }: Effects): boolean {
  return operands.some(({ kind }) => kind === "immediate");
}

function hasCostlyShift({ mnemonic, registers }: Subject): boolean {
  const modifier = registers.at(-1)?.modifier;
  if (!modifier || !ARITHMETIC.test(mnemonic)) return false;
  return modifier.name !== "lsl" || modifier.amount > MAX_CHEAP_SHIFT;
}
