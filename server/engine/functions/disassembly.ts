// The part of a listing that no choice of event changes.

import type { Code } from "../../analysis/code";
import { isInLoop } from "../../analysis/flow/loops";
import type { Counts } from "../../api/counts";
import type { Destination, Disassembly, Jump, ListedFrame, LoopBody } from "../../api/listing";
import type { Syntax } from "../../api/profile";
import { getOrCreate, memoized } from "../../base/collections";
import type { Instruction } from "../../isa/instruction";
import { Cost } from "../../model/cost";
import type { Frame } from "../../model/frame";
import type { AnnotatedInstruction, Annotation } from "../../profile/annotation";
import { ownFrames } from "../../profile/sourceCost";
import { inAttSyntax } from "../../profile/syntax";
import { compactName } from "../../read/binary/compactName";
import type { Handles } from "../open/handles";

/** Without `code`, which is the function as a graph, it has no loops. */
export async function disassemblyOf(
  handles: Handles,
  annotation: Annotation,
  code: Code | undefined,
  wanted: Syntax,
): Promise<Disassembly> {
  const { profile, subject, architecture, problems } = annotation;
  const syntax = architecture === "x86-64" ? wanted : "intel";
  const instructions = syntax === "att" ? await inAttSyntax(annotation) : annotation.instructions;
  const chainOf = chainsOf(handles, annotation);
  const titleOf = memoized(compactName);
  const none: Counts = new Cost(profile.eventCount).counts();
  return {
    ...handles.costIn({ host: subject, cost: subject.cost }),
    architecture,
    syntax,
    instructions: instructions.map((instruction) => ({
      address: instruction.address,
      mnemonic: instruction.mnemonic,
      operands: instruction.operands,
      label: instruction.label,
      destination: destinationOf(instruction, titleOf),
      frames: chainOf(instruction.frames),
      counts: instruction.cost.sampleCount === 0 ? none : instruction.cost.counts(),
    })),
    jumps: jumpsIn(instructions, code),
    loops: code ? loopBodiesOf(annotation, code) : [],
    problems,
  };
}

/** Without `code`, no jump is known to close a loop. */
export function jumpsIn(instructions: Instruction[], code?: Code): Jump[] {
  const indexes = new Map<number, number>();
  instructions.forEach(({ address }, index) => indexes.set(address, index));
  const jumps: Jump[] = [];
  instructions.forEach(({ transfer, target }, from) => {
    const to = target === undefined || transfer === "call" ? undefined : indexes.get(target);
    if (to !== undefined)
      jumps.push({ from, to, closesLoop: code !== undefined && closesLoop(code, from, to) });
  });
  return jumps;
}

function closesLoop({ ops }: Code, from: number, to: number): boolean {
  if (to > from) return false;
  for (let loop = ops[to].block.loop; loop; loop = loop.parent)
    if ((loop.first === ops[to] || loop.header.first === ops[to]) && isInLoop(ops[from], loop)) return true;
  return false;
}

function destinationOf(
  { destination, target }: AnnotatedInstruction,
  titleOf: (name: string) => string,
): Destination | undefined {
  if (!destination) return undefined;
  const { name, address } = destination;
  return { name, title: titleOf(name), isTarget: target !== undefined, address };
}

/** A function has far fewer distinct frames and chains than instructions, so each is described once. */
function chainsOf(handles: Handles, annotation: Annotation): (frames: Frame[]) => ListedFrame[] {
  const chains = new Map<Frame[], ListedFrame[]>();
  const byLine = new Map<number, ListedFrame[]>();
  const listed = (frame: Frame): ListedFrame => {
    const others = getOrCreate(byLine, frame.line, () => []);
    const known = others.find(({ file, symbol }) => file === frame.file && symbol === frame.symbol);
    return known ?? others[others.push(listedFrame(handles, annotation, frame)) - 1];
  };
  const describe = (frames: Frame[]): ListedFrame[] => frames.map(listed);
  return (frames) => getOrCreate(chains, frames, describe);
}

function listedFrame(handles: Handles, { subject, sourceText }: Annotation, frame: Frame): ListedFrame {
  const { file, line, symbol } = frame;
  return {
    file,
    line,
    symbol,
    function: handles.demangled(symbol),
    shortName: handles.shortened(symbol),
    source: line > 0 ? handles.lineOf(subject, frame, sourceText.freshnessOf(frame)).source : undefined,
    isOwn: ownFrames([frame]).length > 0,
    text: sourceText.quote(frame),
  };
}

/** Each instruction is added to its innermost loop, and each loop to the one around it. */
function loopBodiesOf({ profile, instructions }: Annotation, { loops, blocks }: Code): LoopBody[] {
  const sums = new Map(
    loops.map((loop, index) => [loop, { index, size: 0, cost: new Cost(profile.eventCount) }]),
  );
  for (const { loop, ops } of blocks) {
    const sum = loop && sums.get(loop);
    if (!sum) continue;
    sum.size += ops.length;
    for (const { index } of ops)
      if (instructions[index].cost.sampleCount > 0) sum.cost.add(instructions[index].cost);
  }
  for (const [{ parent }, { size, cost }] of [...sums].sort(([a], [b]) => b.depth - a.depth)) {
    const around = parent && sums.get(parent);
    if (!around) continue;
    around.size += size;
    around.cost.add(cost);
  }
  return [...sums].map(([{ parent }, { size, cost }]) => ({
    parent: parent && sums.get(parent)?.index,
    instructionCount: size,
    counts: cost.counts(),
  }));
}
