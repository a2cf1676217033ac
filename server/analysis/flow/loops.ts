// Loops are the strongly connected parts of the graph. Cutting the edges into a loop's entries uncovers the loops
// inside it. Unlike a search for back edges, this also copes with a loop that has several entries.

import { lazy } from "../../base/collections";
import type { Op } from "../code";
import type { Block } from "./blocks";
import { ComponentFinder } from "./components";

export interface Loop {
  /** The block where an iteration starts. Of several entries, it is the first. */
  header: Block;
  /** The blocks that are reached from outside it, in address order. */
  entries: Block[];
  /** These include the blocks of the loops inside it. In an innermost loop, each comes before its successors. */
  blocks: Block[];
  /** The instructions of those blocks. */
  ops(): Op[];
  /** Its instructions at the lowest and the highest address. Code between them need not be part of it. */
  first: Op;
  last: Op;
  parent?: Loop;
  /** 1 for an outermost loop. */
  depth: number;
  isInnermost: boolean;
}

/** Each level walks its blocks again. Loops nested deeper count as part of the one at this depth. */
const MAX_DEPTH = 64;

/** With `resumesInLoop`, the one jump from the function's start into the middle of its loops does not say where they begin. */
export function findLoops(blocks: Block[], resumesInLoop = false): Loop[] {
  const loops: Loop[] = [];
  const finder = new ComponentFinder(blocks);
  const visit = (region: Block[], cut: Block[], parent?: Loop): void => {
    const parts = finder.componentsOf(region, cut);
    if (parent) parent.blocks = parts.flat();
    const cutOff = new Set(cut);
    for (const members of parts.filter((part) => isCycle(part, cutOff))) {
      if (parent) parent.isInnermost = false;
      const loop = newLoop(members, parent, resumesInLoop);
      loops.push(loop);
      if (loop.depth < MAX_DEPTH) visit(loop.entries.concat(members), loop.entries, loop);
      else loop.isInnermost = false;
    }
  };
  visit(blocks, []);
  return loops.sort((a, b) => a.first.index - b.first.index || a.depth - b.depth);
}

export function isInLoop({ block }: Op, loop: Loop): boolean {
  let around = block.loop;
  while (around && around.depth > loop.depth) around = around.parent;
  return around === loop;
}

/** One iteration of an innermost loop: the one whose blocks weigh most. */
export function heaviestPath(loop: Loop, weightOf: (block: Block) => number): Op[] {
  interface Way {
    weight: number;
    block: Block;
    rest?: Way;
  }
  const ways = new Map<Block, Way>();
  const position = new Map(loop.blocks.map((block, index) => [block, index]));
  const entries = new Set(loop.entries);
  for (const block of loop.blocks.toReversed()) {
    let best: { weight: number; rest?: Way } | undefined;
    for (const next of block.successors.filter((successor) => position.has(successor))) {
      const rest = entries.has(next) ? undefined : ways.get(next);
      if (!best || (rest?.weight ?? 0) > best.weight) best = { weight: rest?.weight ?? 0, rest };
    }
    ways.set(block, { block, weight: weightOf(block) + (best?.weight ?? 0), rest: best?.rest });
  }
  // An iteration that ends at another entry goes on from there.
  const path = new Set<Block>();
  for (let way = ways.get(loop.header); way && !path.has(way.block);) {
    path.add(way.block);
    const entry = way.block.successors.find((next) => entries.has(next) && next !== loop.header);
    way = way.rest ?? (entry && !way.block.successors.includes(loop.header) ? ways.get(entry) : undefined);
  }
  return opsOf([...path]);
}

/** `flatMap` is slow on the thousands of blocks in an interpreter's loop. */
function opsOf(blocks: Block[]): Op[] {
  const all: Op[] = [];
  blocks.forEach(({ ops }) => ops.forEach((op) => all.push(op)));
  return all;
}

function newLoop(members: Block[], parent: Loop | undefined, resumesInLoop: boolean): Loop {
  const lowest = members.reduce((a, b) => (b.first.index < a.first.index ? b : a));
  const highest = members.reduce((a, b) => (b.first.index > a.first.index ? b : a));
  const loop: Loop = {
    header: lowest,
    entries: [lowest],
    blocks: members,
    ops: lazy(() => opsOf(loop.blocks)),
    first: lowest.first,
    last: highest.last,
    parent,
    depth: (parent?.depth ?? 0) + 1,
    isInnermost: true,
  };
  members.forEach((block) => (block.loop = loop));
  const isUsual = ({ predecessors }: Block): boolean =>
    !resumesInLoop || predecessors.some((block) => block.loop && block.loop !== loop);
  const entries = entriesOf(loop)
    .filter(isUsual)
    .sort((a, b) => a.first.index - b.first.index);
  if (entries.length > 0) [loop.header, loop.entries] = [entries[0], entries];
  return loop;
}

function entriesOf(loop: Loop): Block[] {
  const isOutside = (block: Block): boolean => block.loop !== loop;
  let isGuessedFromOutside: boolean | undefined;
  return loop.blocks.filter(({ isEntry, predecessors, guessedIn }) => {
    if (!guessedIn) return isEntry || predecessors.some(isOutside);
    isGuessedFromOutside ??= guessedIn.from.some(isOutside);
    return isEntry || isGuessedFromOutside || predecessors.slice(0, -guessedIn.from.length).some(isOutside);
  });
}

function isCycle(part: Block[], cut: Set<Block>): boolean {
  return part.length > 1 || (part[0].successors.includes(part[0]) && !cut.has(part[0]));
}
