// An inner loop that leaves after a trip or two has a stride in its code, but hardly moves by it. What misses is the
// start of each walk, and a prefetch along the stride would fetch nothing that is used.

import { sumBy } from "../base/collections";
import type { AddressPattern } from "./addressPatterns";
import type { Op } from "./code";
import type { Block } from "./flow/blocks";
import type { Loop } from "./flow/loops";
import { countsOf } from "./loopCounts";
import type { Measurements } from "./measurements";
import { producersOf } from "./values/defUse";
import { addressRegisters } from "./values/feeders";

/** A prefetch must be at least this many trips ahead. */
const MOST_TRIPS = 4;
const LEAST_OPERATIONS = 20;
/** The ways in and out cost a few cycles for each walk. Beside a long walk they have less than this part of its time. */
const TELLING_EDGES = { part: 0.005, samples: 5 };

/** The pattern of an access as the samples show it, which for a short walk is that of its start. */
export function measuredPatternOf(measured: Measurements, op: Op): AddressPattern {
  const pattern = op.code.patterns.of(op);
  const { loop } = op.block;
  if (!loop?.parent || (pattern.kind !== "strided" && pattern.kind !== "vector-stream")) return pattern;
  const source = startOf(op, loop);
  const trips = countsOf(loop, measured).trips ?? countedTrips(measured, op, loop);
  const isShort = trips === undefined ? source && hasCostlyEdges(measured, loop) : trips < MOST_TRIPS;
  if (!isShort) return pattern;
  return source ? { kind: "indirect", source } : { kind: "unknown" };
}

/** The load in the outer loop that gives the walk its start. */
function startOf(op: Op, loop: Loop): Op | undefined {
  const registers = op.effects?.accesses.flatMap(addressRegisters) ?? [];
  return registers
    .flatMap((register) => producersOf(op, register).ops)
    .find(
      (each) =>
        each.loads &&
        each.block.loop === loop.parent &&
        !["fixed", "stack"].includes(op.code.patterns.of(each).kind),
    );
}

/** SPE samples operations evenly, so its counts tell how often an instruction runs for each entry to its loop. */
function countedTrips(measured: Measurements, op: Op, loop: Loop): number | undefined {
  const spe = measured.evidence.events.find(({ kind }) => kind === "spe");
  if (!spe || measured.samplesOn([op], spe) < LEAST_OPERATIONS) return undefined;
  const entries = sumBy(entriesOf(loop), ({ ops }) =>
    Math.max(...ops.map((each) => measured.samplesOn([each], spe))),
  );
  return measured.samplesOn([op], spe) / entries;
}

/** Accesses are left out, since one that misses costs as much as a long walk. */
function hasCostlyEdges(measured: Measurements, loop: Loop): boolean {
  const exits = loop.blocks
    .flatMap(({ successors }) => successors)
    .filter((block) => block.loop === loop.parent && block.predecessors.length === 1);
  const edges = [...new Set([...entriesOf(loop), ...exits])].flatMap(({ ops }) =>
    ops.filter(({ loads, stores }) => !loads && !stores),
  );
  return (
    measured.samplesOn(edges) >= TELLING_EDGES.samples &&
    measured.shareOf(edges) >= TELLING_EDGES.part * measured.shareOf(loop.ops())
  );
}

/** A block that may also skip the loop says nothing of how often that is entered. */
function entriesOf({ header, blocks }: Loop): Block[] {
  return header.predecessors.filter((block) => !blocks.includes(block) && block.successors.length === 1);
}
