// Who calls a function and whom it calls, with the instructions that make those calls.

import type { ProfileEvent } from "../../api/event";
import type { ElfAddress } from "../../base/address";
import { getOrCreate, lastIndexAtMost } from "../../base/collections";
import type { Instruction } from "../../isa/instruction";
import { type Cost, hottestFirst } from "../../model/cost";
import { routineLabel } from "../../read/binary/binary";
import { withoutCloneSuffix } from "../../read/binary/names";
import { type Annotation, bareInstructions } from "../annotation";
import type { ProfiledFunction } from "../module";
import { breakDown, type Breakdown, Pairs } from "./breakdown";
import type { CallGraph } from "./callGraph";
import type { StackFrame } from "./frames";

/** A caller or a callee. `cost` is that of the samples in which the one had called the other. */
export interface Neighbour {
  host: ProfiledFunction;
  cost: Cost;
  /** Hottest first. */
  sites: CallSite[];
}

export interface CallSite {
  caller: ProfiledFunction;
  /** Where the code cannot be disassembled, this is the call's last byte, or unknown. */
  address: ElfAddress | undefined;
  cost: Cost;
  /** What the instruction calls, if that is not the callee: it made a tail call, or the stack misses it. */
  through?: string;
}

interface Neighbours {
  callers: Neighbour[];
  callees: Neighbour[];
}

const SYSTEM_CALL = /^(syscall|svc)$/;

/** Hottest first in `event`. A recursive function is among its own callers and callees. */
export async function neighboursOf(
  graph: CallGraph,
  subject: ProfiledFunction,
  event: ProfileEvent,
): Promise<Neighbours> {
  const edges = new Pairs<ProfiledFunction, ProfiledFunction>();
  const sites = new Pairs<StackFrame, ProfiledFunction>();
  const costs = graph.costBy<[StackFrame | ProfiledFunction, ProfiledFunction]>((frames, charge) => {
    for (let depth = 1; depth < frames.length; depth++) {
      const [frame, callee] = [frames[depth], frames[depth - 1].host];
      if (frame.host !== subject && callee !== subject) continue;
      charge(edges.of(frame.host, callee));
      charge(sites.of(frame, callee));
    }
  });
  const sitesByEdge = new Map<[ProfiledFunction, ProfiledFunction], CallSite[]>();
  const codes = new Map<ProfiledFunction, Code | undefined>();
  for (const [[frame, callee], cost] of costs) {
    if (!("host" in frame)) continue;
    if (!codes.has(frame.host)) codes.set(frame.host, codeOf(await bareInstructions(frame.host)));
    const site = siteOf(frame, callee, cost, codes.get(frame.host));
    getOrCreate(sitesByEdge, edges.of(frame.host, callee), () => []).push(site);
  }
  const side = (own: 0 | 1): Neighbour[] => {
    const found = [...sitesByEdge].filter(([edge]) => edge[own] === subject);
    const neighbours = found.map(([edge, calls]) => ({
      host: edge[1 - own],
      cost: costs.get(edge) as Cost,
      sites: hottestFirst(calls, event.index),
    }));
    return hottestFirst(neighbours, event.index);
  };
  return { callers: side(1), callees: side(0) };
}

/** What the calls from each instruction cost, by its index, and then by callee. */
export function callsByInstruction(
  graph: CallGraph,
  { subject, instructions }: Annotation,
): Map<number, Breakdown> {
  const code = codeOf(instructions);
  return breakDown<number>(graph, (frames, charge) => {
    for (let depth = 1; code && depth < frames.length; depth++) {
      const callee = frames[depth - 1].host;
      if (frames[depth].host === subject) charge(indexOf(frames[depth], callee, code), callee);
    }
  });
}

interface Code {
  instructions: Instruction[];
  addresses: number[];
}

function codeOf(instructions: Instruction[] | undefined): Code | undefined {
  return instructions?.length
    ? { instructions, addresses: instructions.map(({ address }) => address) }
    : undefined;
}

/** The kernel notes where a process will go on. After a fault that is the same instruction, but not after a system call. */
function indexOf(frame: StackFrame, callee: ProfiledFunction, { instructions, addresses }: Code): number {
  const index = lastIndexAtMost(addresses, frame.address ?? Infinity);
  const entersKernel = !frame.isReturn && callee.module.recorded.kind === "kernel";
  return entersKernel && index > 0 && SYSTEM_CALL.test(instructions[index - 1].mnemonic) ? index - 1 : index;
}

function siteOf(frame: StackFrame, callee: ProfiledFunction, cost: Cost, code: Code | undefined): CallSite {
  const caller = frame.host;
  if (!code) return { caller, address: frame.address, cost };
  const { address, transfer, target } = code.instructions[indexOf(frame, callee, code)];
  const called =
    transfer === "call" && target !== undefined ? caller.module.binary?.routineAt(target) : undefined;
  const name = called && routineLabel(called);
  // A stub always passes a call on, and an interrupt may come at any instruction.
  const isPlain =
    name === undefined ||
    name.endsWith("@plt") ||
    callee.module.recorded.kind !== caller.module.recorded.kind ||
    withoutCloneSuffix(name) === withoutCloneSuffix(callee.label);
  return { caller, address, cost, through: isPlain ? undefined : name };
}
