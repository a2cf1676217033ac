// The length of an x86-64 instruction that capstone does not know, so that the listing stays in step. Length follows
// from the encoding alone (Intel's Software Developer's Manual, volume 2, chapter 2 and appendix A, and its APX
// specification).

const LEGACY_PREFIXES = [0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3];
const Prefix = { operandSize: 0x66, addressSize: 0x67 } as const;
const REX = { mask: 0xf0, value: 0x40, wide: 0x08 };
const Lead = { escape: 0x0f, vex2: 0xc5, vex3: 0xc4, evex: 0x62, xop: 0x8f, rex2: 0xd5 } as const;
const SecondEscape = { map2: 0x38, map3: 0x3a } as const;
const VEX_MAP_MASK = 0x1f;
const EVEX_MAP_MASK = 0x07;
const REX2_MAP_1 = 0x80;
/** The fields in the third byte of an EVEX prefix. */
const Evex = { wide: 0x80, prefixMask: 0x03, operandSize: 1 } as const;
/** Below this, the byte after 8F is the ModR/M of `pop`. */
const FIRST_XOP_MAP = 8;
const ADDRESS_SIZE = 8;

/**
 * What follows each opcode, 32 to a row. `m` is a ModR/M byte. `b`, `w` and `d` are immediates of 1, 2 and 4 bytes, and
 * `z` is one of 2 or 4 by the operand size; a capital has a ModR/M before it. `v` is as wide as the operand, and `a` as an
 * address. `t` and `T` are the groups in which only `test` has an immediate, `e` is `enter`, and `-` is no instruction.
 */
const MAP_0 = [
  "mmmmbz--mmmmbz--mmmmbz--mmmmbz--",
  "mmmmbz--mmmmbz--mmmmbz--mmmmbz--",
  "----------------................",
  "---m----zZbB....bbbbbbbbbbbbbbbb",
  "BZ-Bmmmmmmmmmmmm..........-.....",
  "aaaa....bz......bbbbbbbbvvvvvvvv",
  "BBw.--BZe.w..b-.mmmm---.mmmmmmmm",
  "bbbbbbbbdd-b....-.--..tT......mm",
].join("");
const MAP_1 = [
  "mmmm-.....-.-m.Bmmmmmmmmmmmmmmmm",
  "mmmm----mmmmmmmm......-.--------",
  "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm",
  "mmmmmmmmmmmmmmmmBBBBmmm.mmmmmmmm",
  "ddddddddddddddddmmmmmmmmmmmmmmmm",
  "...mBmmm...mBmmmmmmmmmmmmmBmmmmm",
  "mmBmBBBm........mmmmmmmmmmmmmmmm",
  "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm",
].join("");
/** APX's map 4 keeps the immediates of map 0 for these opcodes. It adds `shld` and `shrd`, at 24 and 2C. */
const MAP_4: Partial<Record<number, string>> = {
  ...{ 0x24: "B", 0x2c: "B", 0x69: "Z", 0x6b: "B", 0x80: "B", 0x81: "Z", 0x83: "B" },
  ...{ 0xc0: "B", 0xc1: "B", 0xf6: "t", 0xf7: "T" },
};
/** The maps in which every opcode has an immediate: 0F3A, that of `urdmsr`, and two of XOP's. */
const UNIFORM_MAPS: Partial<Record<number, string>> = { 3: "B", 7: "D", 8: "B", 10: "D" };

const Mod = { noDisplacement: 0, byteDisplacement: 1, register: 3 } as const;
const RM_HAS_SIB = 4;
const BASE_IS_DISPLACEMENT = 5;

interface Opcode {
  at: number;
  /** It is one of the letters that `MAP_0` uses. */
  shape: string;
  /** The operand size in bytes, which some immediates depend on. */
  operandSize: 2 | 4 | 8;
}

/** 1 where the bytes are no instruction. */
export function instructionLength(code: Buffer): number {
  const start = code.findIndex((byte) => !LEGACY_PREFIXES.includes(byte) && (byte & REX.mask) !== REX.value);
  if (start < 0) return 1;
  const { at, shape, operandSize } = readOpcode(code, start);
  if (shape === "-" || at >= code.length) return 1;
  const isTest = ((code[at + 1] >> 3) & 7) < 2;
  const narrow = Math.min(operandSize, 4);
  const immediates: Partial<Record<string, number>> = {
    ...{ b: 1, B: 1, w: 2, e: 3, d: 4, D: 4, z: narrow, Z: narrow, v: operandSize },
    ...{ t: isTest ? 1 : 0, T: isTest ? narrow : 0 },
    a: code.subarray(0, start).includes(Prefix.addressSize) ? 4 : ADDRESS_SIZE,
  };
  const length =
    at + 1 + ("mtTBZD".includes(shape) ? operandLength(code, at + 1) : 0) + (immediates[shape] ?? 0);
  return length <= code.length ? length : 1;
}

function readOpcode(code: Buffer, start: number): Opcode {
  const [lead, next, third] = code.subarray(start);
  const isShort = code.subarray(0, start).includes(Prefix.operandSize);
  const hasWideRex = (code[start - 1] & (REX.mask | REX.wide)) === (REX.value | REX.wide);
  const opcode = (skip: number, map: number, isWide = hasWideRex, isNarrow = isShort): Opcode => ({
    at: start + skip,
    shape: shapeOf(map, code[start + skip]),
    operandSize: isWide ? 8 : isNarrow ? 2 : 4,
  });
  const extended = (skip: number, map: number, ...sizes: boolean[]): Opcode => {
    const found = opcode(skip, map, ...sizes);
    // Of the opcodes that have no ModR/M in map 1, only that of `vzeroupper` is the same after these prefixes.
    const keepsShape = map !== 1 || found.shape === "B" || code[found.at] === 0x77;
    return map === 0 ? { ...found, shape: "-" } : keepsShape ? found : { ...found, shape: "m" };
  };
  if (lead === Lead.rex2) return opcode(2, next & REX2_MAP_1 ? 1 : 0, (next & REX.wide) !== 0);
  if (lead === Lead.vex2) return extended(2, 1);
  if (lead === Lead.vex3 || (lead === Lead.xop && (next & VEX_MAP_MASK) >= FIRST_XOP_MAP))
    return extended(3, next & VEX_MAP_MASK);
  if (lead === Lead.evex)
    return extended(
      4,
      next & EVEX_MAP_MASK,
      (third & Evex.wide) !== 0,
      (third & Evex.prefixMask) === Evex.operandSize,
    );
  if (lead !== Lead.escape) return opcode(0, 0);
  return next === SecondEscape.map2 ? opcode(2, 2) : next === SecondEscape.map3 ? opcode(2, 3) : opcode(1, 1);
}

function shapeOf(map: number, opcode: number): string {
  if (map <= 1) return (map === 0 ? MAP_0 : MAP_1)[opcode] ?? "-";
  return (map === 4 ? MAP_4[opcode] : UNIFORM_MAPS[map]) ?? "m";
}

/** The ModR/M byte, with the SIB byte and displacement that it calls for. */
function operandLength(code: Buffer, at: number): number {
  const [mod, rm] = [code[at] >> 6, code[at] & 7];
  if (mod === Mod.register) return 1;
  const length = rm === RM_HAS_SIB ? 2 : 1;
  if (mod === Mod.byteDisplacement) return length + 1;
  const base = rm === RM_HAS_SIB ? code[at + 1] & 7 : rm;
  return mod === Mod.noDisplacement && base !== BASE_IS_DISPLACEMENT ? length : length + 4;
}
