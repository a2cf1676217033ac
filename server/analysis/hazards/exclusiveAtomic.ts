// A load-exclusive and store-exclusive pair, on a core that can do the same in one LSE instruction.

import { isRegister } from "../../isa/aarch64/operands";
import type { Operand, RegisterOperand } from "../../isa/effects";
import { cite } from "../cite";
import type { Op } from "../code";
import { fateAfter, mayWrite } from "../registers";
import { armName, buildConstant } from "./armSpelling";
import type { Hazard, Rule, Scope } from "./rule";

const LOAD_EXCLUSIVE = /^ld(a?)x(r[bh]?|p)$/;
const STORE_EXCLUSIVE = /^st(l?)x(r[bh]?|p)$/;
/** How many instructions to look through for the store, and for a choice between this code and LSE. */
const REACH = 16;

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

interface Pair {
  load: Op;
  /** On the shortest way from the load to the store. */
  middle: Op[];
  store: Op;
}

export const exclusiveAtomic: Rule = {
  id: "exclusive-atomic",
  family: "job",
  place: 1,
  firesOn: "An `ldxr`/`stxr` loop on a core with LSE. It names the instruction and the compiler flag",
  quietOn: "The fallback of outline atomics; locks that wait in `wfe`",
  find(scope) {
    if (scope.code.architecture !== "aarch64" || !scope.core.hasLse) return [];
    const hot = new Set(scope.ops);
    return scope.code.ops
      .flatMap((op) => (LOAD_EXCLUSIVE.test(op.mnemonic) && pairFrom(op)) || [])
      .filter(
        ({ load, store }) => (hot.has(load) || hot.has(store)) && !isFallback(load) && !waitsForEvent(load),
      )
      .map((pair) => hazardOf(pair, scope));
  },
};

function pairFrom(load: Op): Pair | undefined {
  const base = load.effects?.accesses[0].base ?? "";
  const ways = new Map<Op, Op[]>([[load, []]]);
  for (const [op, middle] of ways) {
    if (ways.size > 2 * REACH) break;
    for (const next of op.next.filter((candidate) => !ways.has(candidate))) {
      if (STORE_EXCLUSIVE.test(next.mnemonic) && next.effects?.accesses[0].base === base)
        return { load, middle, store: next };
      if (!mayWrite(next, base) && !next.stores && !LOAD_EXCLUSIVE.test(next.mnemonic))
        ways.set(next, [...middle, next]);
    }
  }
  return undefined;
}

function nearby(start: Op, step: (op: Op) => Op[]): Op[] {
  const reached = new Set([start]);
  for (const op of reached) if (reached.size < REACH) for (const other of step(op)) reached.add(other);
  return [...reached];
}

/** Outline atomics, and Go, test for LSE at run time, and keep the pair for cores without it. */
function isFallback(load: Op): boolean {
  const isAtomic = (op: Op): boolean => op.effects?.operation === "atomic";
  return nearby(load, ({ previous }) => previous.filter((op) => !isAtomic(op)))
    .filter(
      ({ transfer, previous }) =>
        transfer === "branch" && !previous.some(({ mnemonic }) => STORE_EXCLUSIVE.test(mnemonic)),
    )
    .some((branch) => nearby(branch, (op) => (op === load || op.stores ? [] : op.next)).some(isAtomic));
}

/** A load-exclusive is also what makes another core's store wake `wfe`. */
function waitsForEvent(load: Op): boolean {
  return nearby(load, ({ previous }) => previous).some(({ mnemonic }) => mnemonic === "wfe");
}

function hazardOf(pair: Pair, { core }: Scope): Hazard {
  const { load, middle, store } = pair;
  const stem = stemOf(pair);
  const mnemonic = lseMnemonic(pair, stem ?? "cas");
  const retry = store.next.filter(({ transfer }) => transfer === "branch");
  const replacement =
    stem === "cas" ? compareAndSwap(pair, mnemonic) : stem && readModifyWrite(pair, mnemonic);
  const rewrite = replacement ? rewriteOf(pair, replacement) : {};
  const advice = stem
    ? `Use \`${mnemonic}\``
    : `No LSE instruction makes this change, so load the value once and loop on \`${mnemonic}\``;
  return {
    at: load,
    related: [...middle, store, ...retry],
    touches: [load, ...middle, store, ...retry, ...retry.flatMap(({ next }) => next)],
    summary: `This atomic uses \`${load.mnemonic}\` and \`${store.mnemonic}\`, where ${core.name} has \`${mnemonic}\`.`,
    evidence:
      `${cite(store)} fails if another core takes the cache line after the load, and the work starts again. ` +
      "An LSE instruction loads and stores in one step, which gains most under contention.",
    fix: {
      assembly: advice + (rewrite.rewrite ? ":" : "."),
      source:
        `Compile with \`-march=armv8.1-a\` or \`-mcpu=${core.id}\`, or with \`-moutline-atomics\` if older cores must run it too. ` +
        "Rust takes `-C target-feature=+lse`. No flag changes inline assembly: use the `__atomic` builtins there.",
    },
    ...rewrite,
  };
}

function lseMnemonic({ load, store }: Pair, stem: string): string {
  const [, acquire, size] = LOAD_EXCLUSIVE.exec(load.mnemonic) ?? [];
  const order = acquire + (store.mnemonic.startsWith("stl") ? "l" : "");
  return size === "p" ? `casp${order}` : stem + order + size.slice(1);
}

/** Undefined where it takes a loop round `cas`. */
function stemOf({ load, middle, store }: Pair): string | undefined {
  const [loaded, stored] = [registerAt(load, 0), registerAt(store, 1)];
  const derived = new Set([loaded.register]);
  const changes = middle.filter(({ effects }) => {
    const isDerived = effects?.reads.some((register) => derived.has(register));
    for (const register of effects?.writes ?? []) derived[isDerived ? "add" : "delete"](register);
    return isDerived;
  });
  const isConditional = changes.some(({ transfer }) => transfer === "branch");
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

function isEqualityTest(ops: Op[]): boolean {
  return ops.every(({ mnemonic }) =>
    /^(cc?mp|b\.(ne|eq)|cbn?z|mov|[su]xt[bhw]|cset|cinc|eor)$/.test(mnemonic),
  );
}

function extremeOf(compare: Op, select: Op): string | undefined {
  if (compare.mnemonic !== "cmp" || select.mnemonic !== "csel") return undefined;
  const [left, right] = compare.effects?.operands.map(({ text }) => text) ?? [];
  const [, chosen, other, condition] = select.effects?.operands.map(({ text }) => text) ?? [];
  const extreme = EXTREMES[condition];
  if (extreme && chosen === left && other === right) return `ld${extreme}`;
  if (!extreme || chosen !== right || other !== left) return undefined;
  return `ld${extreme[0]}${extreme.endsWith("max") ? "min" : "max"}`;
}

/** What an instruction combines the loaded value with, if LSE can do the same. */
function otherOperand({ mnemonic, effects }: Op, loaded: RegisterOperand): Operand | undefined {
  const [, left, right] = effects?.operands ?? [];
  const isLoaded = (operand?: Operand): boolean =>
    isRegister(operand) && operand.register === loaded.register;
  if (isLoaded(left)) return isLoaded(right) ? undefined : right;
  const commutes = mnemonic !== "sub" && mnemonic !== "bic";
  return commutes && isRegister(right) && isLoaded(right) && !right.modifier ? left : undefined;
}

function registerAt({ effects }: Op, position: number): RegisterOperand {
  return effects?.operands[position] as RegisterOperand;
}

function readModifyWrite({ load, middle, store }: Pair, mnemonic: string): string[] | undefined {
  const [loaded, status, stored] = [registerAt(load, 0), registerAt(store, 0), registerAt(store, 1)];
  const atomic = (operand: string): string => `${mnemonic} ${operand}, ${loaded.text}, ${addressOf(load)}`;
  if (middle.length === 0) return [atomic(stored.text)];
  const [change] = middle;
  const kind = CHANGES[change.mnemonic];
  const operand = otherOperand(change, loaded);
  if (middle.length > 1 || !kind || !operand || registerAt(change, 0).text !== stored.text) return undefined;
  const afterwards = fateAfter(store, stored.register) === "dead" ? [] : [change.text];
  const scratch = armName(status.register, loaded.bits);
  if (operand.kind === "immediate") {
    const value = kind.prepare ? { neg: -operand.value, mvn: ~operand.value }[kind.prepare] : operand.value;
    return [...buildConstant(status.register, loaded.bits, value), atomic(scratch), ...afterwards];
  }
  if (!isRegister(operand) || operand.modifier || operand.bits !== loaded.bits) return undefined;
  if (!kind.prepare) return [atomic(operand.text), ...afterwards];
  return [`${kind.prepare} ${scratch}, ${operand.text}`, atomic(scratch), ...afterwards];
}

/** For `cmp` and `b.ne`, or `cbnz`, where a failure goes to the same place as a success. */
function compareAndSwap({ load, middle, store }: Pair, mnemonic: string): string[] | undefined {
  const [loaded, stored] = [registerAt(load, 0), registerAt(store, 1)];
  const [test, exit = test] = middle;
  const shape = middle.map((op) => op.mnemonic).join(" ");
  const isPlain = (shape === "cmp b.ne" || shape === "cbnz") && registerAt(test, 0).text === loaded.text;
  if (!isPlain || exit.instruction.target !== store.code.ops.at(store.index + 2)?.address) return undefined;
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

function addressOf({ effects }: Op): string {
  return `[${effects?.accesses[0].base}]`;
}

/** Only for a loop that holds nothing else, is entered at the top, and whose status nothing reads afterwards. */
function rewriteOf(
  { load, middle, store }: Pair,
  code: string[],
): Pick<Hazard, "rewrite" | "unlessReturned"> {
  const [loaded, status, stored] = [registerAt(load, 0), registerAt(store, 0), registerAt(store, 1)];
  const retry = store.code.ops.at(store.index + 1);
  if (
    retry?.mnemonic !== "cbnz" ||
    retry.instruction.target !== load.address ||
    registerAt(retry, 0).register !== status.register
  )
    return {};
  const replaces = [load, ...middle, store, retry];
  const isClosed = replaces
    .slice(1)
    .every((op, index) => op.index === load.index + index + 1 && op.previous.length === 1);
  // LSE does not acquire into the zero register.
  const isPlain = loaded.register !== "xzr" && loaded.bits === stored.bits && !load.mnemonic.endsWith("p");
  const fate = fateAfter(retry, status.register);
  if (!isClosed || !isPlain || fate === "live") return {};
  return { rewrite: { replaces, code }, unlessReturned: fate === "maybeResult" ? [status.register] : [] };
}
