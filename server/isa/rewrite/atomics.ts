// Spells the LSE instruction that does the work of a load-exclusive and a store-exclusive.

import { ZERO_REGISTER } from "../aarch64/operands";
import { WORD_SIZE } from "../aarch64/set";
import { isRegister, type Operand, type RegisterOperand } from "../effects";
import type { Decoded } from "../instruction";
import { armName, buildConstant } from "./armConstants";

const LOAD_EXCLUSIVE = /^ld(a?)x(r[bh]?|p)$/;
/** The LSE stem for each change, and the instruction that first turns the operand round, if one must. */
const CHANGES: Record<string, { stem: string; prepare?: "neg" | "mvn" } | undefined> = {
  add: { stem: "ldadd" },
  sub: { stem: "ldadd", prepare: "neg" },
  orr: { stem: "ldset" },
  eor: { stem: "ldeor" },
  bic: { stem: "ldclr" },
  and: { stem: "ldclr", prepare: "mvn" },
};
/** What `csel` picks when it takes the left side of the compare on this condition. */
const EXTREMES: Record<string, string | undefined> = {
  gt: "smax",
  ge: "smax",
  lt: "smin",
  le: "smin",
  hi: "umax",
  hs: "umax",
  lo: "umin",
  ls: "umin",
};

export interface ExclusivePair<T extends Decoded = Decoded> {
  load: T;
  /** What lies on the shortest way from the load to the store. */
  middle: T[];
  store: T;
}

interface AtomicForm {
  name: string;
  /** No one instruction makes the change, so `name` is a compare-and-swap to loop on. */
  needsLoop: boolean;
  /** What can take the place of the whole retry loop. */
  code?: string[];
}

/** `isStoredLive` says whether anything reads the stored register after the store. */
export function atomicForm(pair: ExclusivePair, isStoredLive: boolean): AtomicForm {
  const stem = stemOf(pair);
  const name = lseMnemonic(pair, stem ?? "cas");
  if (!stem) return { name, needsLoop: true };
  const code = stem === "cas" ? compareAndSwap(pair, name) : readModifyWrite(pair, name, isStoredLive);
  const [loaded, stored] = [registerAt(pair.load, 0), registerAt(pair.store, 1)];
  // LSE does not acquire into the zero register.
  const isPlain =
    loaded.register !== ZERO_REGISTER && loaded.bits === stored.bits && !pair.load.mnemonic.endsWith("p");
  return { name, needsLoop: false, code: isPlain ? code : undefined };
}

function lseMnemonic({ load, store }: ExclusivePair, stem: string): string {
  const [, acquire, size] = LOAD_EXCLUSIVE.exec(load.mnemonic) ?? [];
  const order = acquire + (store.mnemonic.startsWith("stl") ? "l" : "");
  return size === "p" ? `casp${order}` : stem + order + size.slice(1);
}

/** Undefined where it takes a loop round `cas`. */
function stemOf({ load, middle, store }: ExclusivePair): string | undefined {
  const [loaded, stored] = [registerAt(load, 0), registerAt(store, 1)];
  const derived = new Set([loaded.register]);
  const changes = middle.filter(({ effects }) => {
    const isDerived = effects?.reads.some((register) => derived.has(register));
    for (const register of effects?.writes ?? []) derived[isDerived ? "add" : "delete"](register);
    return isDerived;
  });
  const isConditional = changes.some(({ instruction }) => instruction.transfer === "branch");
  if (!derived.has(stored.register)) {
    if (isConditional) return isEqualityTest(changes) ? "cas" : undefined;
    return load.mnemonic.endsWith("p") ? undefined : "swp";
  }
  if (isConditional || load.mnemonic.endsWith("p")) return undefined;
  const [first, second, ...more] = changes.filter(({ mnemonic }) => !/^(mov|[su]xt[bhw])$/.test(mnemonic));
  if (!first || more.length > 0) return undefined;
  if (second) return extremeOf(first, second);
  return otherOperand(first, loaded) && CHANGES[first.mnemonic]?.stem;
}

function isEqualityTest(ops: Decoded[]): boolean {
  return ops.every(({ mnemonic }) =>
    /^(cc?mp|b\.(ne|eq)|cbn?z|mov|[su]xt[bhw]|cset|cinc|eor)$/.test(mnemonic),
  );
}

function extremeOf(compare: Decoded, select: Decoded): string | undefined {
  if (compare.mnemonic !== "cmp" || select.mnemonic !== "csel") return undefined;
  const [left, right] = compare.effects?.operands.map(({ text }) => text) ?? [];
  const [, chosen, other, condition] = select.effects?.operands.map(({ text }) => text) ?? [];
  const extreme = EXTREMES[condition];
  if (extreme && chosen === left && other === right) return `ld${extreme}`;
  if (!extreme || chosen !== right || other !== left) return undefined;
  return `ld${extreme[0]}${extreme.endsWith("max") ? "min" : "max"}`;
}

/** What an instruction combines the loaded value with, if LSE can do the same. */
function otherOperand({ mnemonic, effects }: Decoded, loaded: RegisterOperand): Operand | undefined {
  const [, left, right] = effects?.operands ?? [];
  const isLoaded = (operand?: Operand): boolean =>
    isRegister(operand) && operand.register === loaded.register;
  if (isLoaded(left)) return isLoaded(right) ? undefined : right;
  const commutes = mnemonic !== "sub" && mnemonic !== "bic";
  return commutes && isRegister(right) && isLoaded(right) && !right.modifier ? left : undefined;
}

function registerAt({ effects }: Decoded, position: number): RegisterOperand {
  return effects?.operands[position] as RegisterOperand;
}

function readModifyWrite(
  { load, middle, store }: ExclusivePair,
  mnemonic: string,
  isStoredLive: boolean,
): string[] | undefined {
  const [loaded, status, stored] = [registerAt(load, 0), registerAt(store, 0), registerAt(store, 1)];
  const atomic = (operand: string): string => `${mnemonic} ${operand}, ${loaded.text}, ${addressOf(load)}`;
  if (middle.length === 0) return [atomic(stored.text)];
  const [change] = middle;
  const kind = CHANGES[change.mnemonic];
  const operand = otherOperand(change, loaded);
  if (middle.length > 1 || !kind || !operand || registerAt(change, 0).text !== stored.text) return undefined;
  const afterwards = isStoredLive ? [change.text] : [];
  const scratch = armName(status.register, loaded.bits);
  if (operand.kind === "immediate") {
    const value = kind.prepare ? { neg: -operand.value, mvn: ~operand.value }[kind.prepare] : operand.value;
    return [...buildConstant(status.register, loaded.bits, value), atomic(scratch), ...afterwards];
  }
  if (!isRegister(operand) || operand.modifier || operand.bits !== loaded.bits) return undefined;
  if (!kind.prepare) return [atomic(operand.text), ...afterwards];
  return [`${kind.prepare} ${scratch}, ${operand.text}`, atomic(scratch), ...afterwards];
}

/** It handles `cmp` and `b.ne`, or `cbnz`, where a failure goes to the same place as a success. */
function compareAndSwap({ load, middle, store }: ExclusivePair, mnemonic: string): string[] | undefined {
  const [loaded, stored] = [registerAt(load, 0), registerAt(store, 1)];
  const [test, exit = test] = middle;
  const shape = middle.map((op) => op.mnemonic).join(" ");
  const isPlain = (shape === "cmp b.ne" || shape === "cbnz") && registerAt(test, 0).text === loaded.text;
  if (!isPlain || exit.instruction.target !== store.instruction.address + 2 * WORD_SIZE) return undefined;
  // A narrow `cas` looks only at the low bits of what it expects, where the compare looked at them all.
  if (test !== exit && /[bh]$/.test(load.mnemonic)) return undefined;
  const swap = `${mnemonic} ${loaded.text}, ${stored.text}, ${addressOf(load)}`;
  if (test === exit) return [`mov ${loaded.text}, #0`, swap];
  const expected = test.effects?.operands[1];
  if (expected?.kind === "immediate")
    return [...buildConstant(loaded.register, loaded.bits, expected.value), swap, test.text];
  return isRegister(expected) && !expected.modifier
    ? [`mov ${loaded.text}, ${expected.text}`, swap, test.text]
    : undefined;
}

function addressOf({ effects }: Decoded): string {
  return `[${effects?.accesses[0].base}]`;
}
