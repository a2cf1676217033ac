// Basic blocks, and the edges between them.

import type { ElfAddress } from "../../base/address";
import type { Register } from "../../isa/effects";
import { isData, isPadding } from "../../isa/kinds";
import type { Code, Op } from "../code";
import type { Loop } from "./loops";
import { neverReturns } from "./noReturn";

/** Instructions that run one after the other. A call that returns does not end a block. */
export class Block {
  readonly first: Op;
  readonly last: Op;
  predecessors: Block[] = [];
  successors: Block[] = [];
  /** These are set at both ends of guessed edges. They are the last of the predecessors, and all of the successors. */
  guessedIn: Guess | undefined = undefined;
  guessedOut: Guess | undefined = undefined;
  /** Control can come from outside the function, so nothing is known of the registers at its start. */
  isEntry = false;
  /** Control can go on to code that we do not see, other than by returning. */
  leaves = false;
  /** The innermost loop that holds it. */
  loop: Loop | undefined = undefined;
  /** What reaches its start in each register, as far as that has been asked. */
  reaching: Map<Register, Producers> | undefined = undefined;
  /** The same is kept here for searches that want a single producer, which are shorter. */
  onlyReaching: Map<Register, Op | undefined> | undefined = undefined;

  constructor(readonly ops: Op[]) {
    this.first = ops[0];
    this.last = ops[ops.length - 1];
    ops.forEach((op) => (op.block = this));
  }
}

/**
 * The instructions that may have written a register. The list is not complete if the value may come from the caller,
 * or from further back than we search.
 */
export interface Producers {
  ops: Op[];
  isComplete: boolean;
}

/** Gives the cases of an indirect jump, and whether any leave the function. Undefined if it can read no table. */
export type TableReader = (jump: Op) => { inside: Op[]; leave: boolean } | undefined;

/** Edges from each computed jump to each of its possible targets. An interpreter has tens of thousands. */
interface Guess {
  from: Block[];
  to: Block[];
}

/** Guessed edges multiply. Past this many, a function is left with the edges that are certain. */
const MAX_GUESSED_EDGES = 500_000;

/** Where control goes, by instruction. */
interface Outline {
  entries: Op[];
  /** Whether it can go on to the next. */
  goesOn: boolean[];
  /** The targets of the direct jumps that stay within the function. */
  targets: Map<Op, Op>;
  tables: Map<Op, Op[]>;
}

export function findBlocks(code: Code, sideEntries: ElfAddress[], tableTargets: TableReader): Block[] {
  const entries = [...code.ops.slice(0, 1), ...sideEntries.flatMap((address) => code.opAt(address) ?? [])];
  const outline = outlineOf(code, entries);
  const { tables } = outline;
  // A table is read by following registers, which needs edges. Its targets then split blocks and add more.
  const beforeTables = link(code, outline);
  const indirect = beforeTables
    .map(({ last }) => last)
    .filter((last) => isIndirectJump(last) && !tables.has(last));
  for (const jump of indirect) {
    const targets = tableTargets(jump);
    if (targets) tables.set(jump, targets.inside);
    if (!targets || targets.leave) jump.block.leaves = true;
  }
  const leaving = indirect.filter(({ block }) => block.leaves);
  const blocks = indirect.some((jump) => tables.has(jump)) ? link(code, outline) : beforeTables;
  for (const { block } of leaving) block.leaves = true;
  adoptOrphans(
    blocks,
    indirect.filter((jump) => !tables.has(jump) && !isTailCall(jump)),
  );
  return blocks;
}

export function isIndirectJump(op: Op): boolean {
  return op.transfer === "jump" && op.instruction.target === undefined;
}

function outlineOf(code: Code, entries: Op[]): Outline {
  const outline: Outline = { entries, goesOn: [], targets: new Map(), tables: new Map() };
  code.ops.forEach((op) => {
    outline.goesOn.push(fallsThrough(op));
    if (!op.transfer) return;
    const target = isDirectJump(op) ? code.opAt(op.instruction.target) : undefined;
    if (target) outline.targets.set(op, target);
    const cases = op.instruction.cases?.flatMap((address) => code.opAt(address) ?? []);
    if (cases) outline.tables.set(op, cases);
  });
  return outline;
}

function link({ ops }: Code, { entries, goesOn, targets, tables }: Outline): Block[] {
  const isTarget = new Uint8Array(ops.length);
  for (const group of [entries, [...targets.values()], ...tables.values()])
    group.forEach(({ index }) => (isTarget[index] = 1));
  const blocks = split(ops, isTarget, goesOn);
  for (const entry of entries) entry.block.isEntry = true;
  blocks.forEach((block) => {
    const { first, last } = block;
    // Alignment after a jump or a return never runs.
    if (!isTarget[first.index] && !goesOn[first.index - 1] && block.ops.every(isFiller)) return;
    const target = targets.get(last);
    const following = goesOn[last.index] ? ops.at(last.index + 1) : undefined;
    if (following) connect(block, following.block);
    if (target && target !== following) connect(block, target.block);
    if (tables.has(last))
      for (const next of new Set(tables.get(last)))
        if (next !== following && next !== target) connect(block, next.block);
    block.leaves = (isDirectJump(last) && !target) || (goesOn[last.index] && !following);
  });
  return blocks;
}

function split(ops: Op[], isTarget: Uint8Array, goesOn: boolean[]): Block[] {
  const blocks: Block[] = [];
  let isUnreached = false;
  for (let start = 0, next = 1; next <= ops.length; next++) {
    const isLast = next === ops.length;
    const endsFlow = !goesOn[next - 1];
    const isEnd = isLast || isTarget[next] || endsFlow || ops[next - 1].transfer === "branch";
    if (!isEnd && !(isUnreached && !isFiller(ops[next]))) continue;
    blocks.push(new Block(ops.slice(start, next)));
    start = next;
    isUnreached = endsFlow && !isLast && isFiller(ops[next]) && !isTarget[next];
  }
  return blocks;
}

function isFiller(op: Op): boolean {
  return isPadding(op.instruction);
}

function fallsThrough(op: Op): boolean {
  if (op.transfer === "call") return !neverReturns(op.instruction.destination?.name);
  return op.transfer === "branch" || (op.transfer === undefined && !isData(op.instruction));
}

function isDirectJump({ transfer, instruction }: Op): boolean {
  return (transfer === "jump" || transfer === "branch") && instruction.target !== undefined;
}

function connect(from: Block, to: Block): void {
  from.successors.push(to);
  to.predecessors.push(from);
}

function connectAll(guess: Guess): void {
  for (const block of guess.from) [block.successors, block.guessedOut] = [guess.to, guess];
  for (const block of guess.to)
    [block.predecessors, block.guessedIn] = [block.predecessors.concat(guess.from), guess];
}

/** It goes through a linker's slot, or the frame has just been given up. */
function isTailCall(jump: Op): boolean {
  const { stackPointer } = jump.code.set;
  const restoresStack = ({ transfer, effects }: Op): boolean =>
    transfer !== "call" && effects?.writes.includes(stackPointer) === true;
  return jump.instruction.reference !== undefined || jump.block.ops.some(restoresStack);
}

/** Code that nothing is seen to reach belongs to the jumps whose targets are computed, or else to the unwinder. */
function adoptOrphans(blocks: Block[], computedJumps: Op[]): void {
  const orphans = blocks.filter(
    ({ isEntry, predecessors, ops }) => !isEntry && predecessors.length === 0 && !ops.every(isFiller),
  );
  // The cases of a table that was read are as likely to be a computed jump's targets, as in an interpreter.
  const cases = blocks.filter(({ predecessors }) => predecessors.some(({ last }) => isIndirectJump(last)));
  const targets = [...orphans, ...cases];
  const canGuess = computedJumps.length > 0 && computedJumps.length * targets.length <= MAX_GUESSED_EDGES;
  if (canGuess) connectAll({ from: computedJumps.map(({ block }) => block), to: targets });
  else for (const orphan of orphans) orphan.isEntry = true;
}
