// What a program would do over and over on an Arm core, worked out from its label and its disassembly. No program runs.

import assert from "node:assert/strict";
import path from "node:path";
import { codeOf, type Instruction, LIBRARIES, loopThrough, wayFrom } from "./program";

/** Where in a program its label applies. */
export interface Planting {
  /** The symbol of the hot function. */
  in: RegExp;
  /** The instructions that are slow, or else one of the hot loop. Each is matched as "line: text". */
  at: RegExp;
  /** Others that each iteration passes, in order. */
  via?: RegExp[];
  /** What the indirect calls and the calls into libraries reach, in turns. */
  callees?: RegExp;
  library?: string;
  /** For the compiler. */
  flags?: string;
}

export interface Step {
  instruction: Instruction;
  /** Set in a callee. `hasFrame` tells whether the kernel's chain of frame pointers shows the call. */
  call?: { site: Instruction; hasFrame: boolean };
  isSlow: boolean;
}

const OWN_CODE = { ".go": /^main\./, ".rs": /4main/ };
const ATOMIC = /^(ldadd|cas|swp)/;
/** A library routine is taken to spend its time on this many of its first instructions. */
const ROUTINE_LENGTH = 30;

const matching = (pattern: RegExp) => (each: Instruction) =>
  pattern.test(`${each.lines[0] ?? ""}: ${each.text}`);
const isReturn = ({ text }: Instruction) => text === "ret";

/** The steps of one or more iterations, after which all starts again. */
export function traceOf(binary: string, extension: string, cause: string, planting: Planting): Step[] {
  const { at, via = [], callees, library } = planting;
  const own = codeOf(binary, OWN_CODE[extension] ?? (callees ? planting.in : /./));
  const hot = own.filter(({ symbol }) => planting.in.test(symbol));
  const start = hot.find(matching(at));
  assert.ok(start, `No instruction is like ${at}.`);
  const reached = callees ? bySymbol(codeOf(library ? path.join(LIBRARIES, library) : binary, callees)) : [];
  const isInLibrary = ["library", "allocation"].includes(cause) || library !== undefined;
  const isAtCall = start.text.startsWith("bl");
  const ways = cause === "branch" && !isAtCall ? bothWays(start) : iteration(start, via.map(matching), hot);
  return (reached.length > 0 ? reached : [undefined]).flatMap((callee) =>
    ways.flatMap((instruction): Step[] => {
      const isAt = matching(at)(instruction);
      const direct = own.filter(
        ({ symbol }) => instruction.text.startsWith("bl ") && instruction.text.endsWith(`<${symbol}>`),
      );
      const inner = stepsIn((isAt && callee) || direct, instruction, isAt && isInLibrary);
      return [{ instruction, isSlow: isAt && !inner.some(({ isSlow }) => isSlow) }, ...inner];
    }),
  );
}

function bySymbol(code: Instruction[]) {
  return [...new Set(code.map(({ symbol }) => symbol))].map((name) =>
    code.filter(({ symbol }) => symbol === name),
  );
}

/** The branch goes each way once. */
function bothWays(branch: Instruction) {
  return branch.next.flatMap((next) => [branch, ...wayFrom(next, (each) => each === branch)]);
}

/** A function with no loop there is taken from its entry to its return. */
function iteration(start: Instruction, via: ((each: Instruction) => boolean)[], hot: Instruction[]) {
  const isStart = (each) => each === start;
  const entry = hot.find(({ symbol }) => symbol === start.symbol);
  const [first, stops] = loopThrough(start)
    ? [start, [...via, isStart]]
    : [entry, [isStart, ...via, isReturn]];
  const way = [first];
  for (const isStop of stops) {
    way.push(...wayFrom(way.pop(), isStop));
    way.push(way.at(-1).next.find(isStop));
  }
  return first === start ? way.slice(0, -1) : way;
}

function stepsIn(callee: Instruction[], site: Instruction, isRoutine: boolean): Step[] {
  if (callee.length === 0) return [];
  const way = isRoutine ? callee.slice(0, ROUTINE_LENGTH) : wayFrom(callee[0], isReturn);
  if (!isRoutine) way.push(way.at(-1).next.find(isReturn));
  let hasFrame = false;
  return way.map((instruction) => {
    const call = { site, hasFrame };
    hasFrame ||= /^(mov|add|sub) x29, sp/.test(instruction.text);
    return { instruction, call, isSlow: isRoutine || ATOMIC.test(instruction.text) };
  });
}
