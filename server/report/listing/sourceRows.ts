// Which source lines a listing states. A line heads the instructions that follow it. The compiler interleaves lines,
// so a few instructions of a line that was stated already only name it in a remark, and a small inlined function
// counts as the line that calls it. An instruction's hover has its whole chain.

import type { Disassembly, ListedFrame } from "../../api/listing";
import { getOrCreate } from "../../base/collections";
import { baseName, printable, truncate } from "../../base/text";
import { sourceText } from "./codeText";

/** An instruction has at most one of these. */
export interface SourceNote {
  heading?: { frame: ListedFrame; text: string };
  remark?: string;
}

/** One call that was inlined, with the number of instructions that came of it. */
interface InlinedCall {
  size: number;
  /** By the line that makes them. */
  calls: Map<ListedFrame, InlinedCall>;
}

const MAX_SOURCE_LENGTH = 160;
/** An inlined call with fewer instructions is shown as the line that makes it. */
const MIN_INLINED_SIZE = 16;
/** From this many instructions in a row on, a line is stated again. */
const MIN_RESTATED_RUN = 4;

/** By instruction. */
export function sourceNotes({ instructions }: Disassembly): Map<number, SourceNote> {
  const lines = shownFrames(instructions.map(({ frames }) => frames));
  const notes = new Map<number, SourceNote>();
  const stated = new Set<ListedFrame>();
  let heading: ListedFrame | undefined;
  lines.forEach((frame, index) => {
    if (!frame || frame === heading) return;
    const isLong =
      lines[index + MIN_RESTATED_RUN - 1] === frame &&
      lines.slice(index, index + MIN_RESTATED_RUN).every((each) => each === frame);
    if (heading && !isLong && (stated.has(frame) || frame.line === 0)) {
      notes.set(index, { remark: remarkText(frame, heading) });
      return;
    }
    stated.add((heading = frame));
    notes.set(index, {
      heading: { frame, text: headingText(frame, frame !== instructions[index].frames.at(-1)) },
    });
  });
  return notes;
}

/** For each chain, the innermost line that is worth a row. */
function shownFrames(chains: ListedFrame[][]): (ListedFrame | undefined)[] {
  const uses = new Map<ListedFrame[], number>();
  for (const chain of chains) uses.set(chain, (uses.get(chain) ?? 0) + 1);
  const root = newCall();
  const paths = [...uses].map(([chain, count]) => ({ chain, calls: countCalls(root, chain, count) }));
  const shown = new Map(paths.map(({ chain, calls }) => [chain, shownFrame(chain, calls)]));
  return chains.map((chain) => shown.get(chain));
}

function newCall(): InlinedCall {
  return { size: 0, calls: new Map() };
}

/** Adds `count` instructions to each call of a chain, and returns the call that each of its inlined frames is in. */
function countCalls(root: InlinedCall, chain: ListedFrame[], count: number): InlinedCall[] {
  const calls: InlinedCall[] = [];
  for (let depth = chain.length - 1, call = root; depth > 0; depth--) {
    call = calls[depth - 1] = getOrCreate(call.calls, chain[depth], newCall);
    call.size += count;
  }
  return calls;
}

/** The insides of a library that the user's code inlined would bury that code. */
function shownFrame(chain: ListedFrame[], calls: InlinedCall[]): ListedFrame | undefined {
  const hasOwn = chain.some(({ isOwn }) => isOwn);
  const candidates = [...chain.keys()].filter((depth) => chain[depth].isOwn || !hasOwn);
  const isLarge = (depth: number): boolean => (calls.at(depth)?.size ?? Infinity) >= MIN_INLINED_SIZE;
  return chain.at(candidates.find(isLarge) ?? candidates.at(-1) ?? 0);
}

function headingText(frame: ListedFrame, isInlined: boolean): string {
  const place = `${baseName(frame.file)}${frame.line > 0 ? `:${frame.line}` : " (no line)"}`;
  const text = truncate(sourceText(frame).replace(/\s+/g, " "), MAX_SOURCE_LENGTH);
  return printable(`; ${isInlined ? `↳ ${frame.shortName} ` : ""}${place}  ${text}`).trimEnd();
}

function remarkText({ file, line }: ListedFrame, heading: ListedFrame): string {
  if (line === 0) return "no line";
  return file === heading.file ? `line ${line}` : printable(`${baseName(file)}:${line}`);
}
