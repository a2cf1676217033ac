// Limits where a load waits for the stores before it.

import { classOf } from "../../isa/registers";
import type { Op } from "../code";
import { failuresOnWayInto } from "../pipeline/forwarding";
import { refOf } from "../ref";
import { placeOf } from "../registers/exitSlice";
import { addressRegisters, producersIn } from "../values/feeders";
import { MINOR_PART } from "./chains";
import { isStalled, savingOfStall } from "./pace";
import { costliest, partOf, pileAfter, type Region, type Verdict } from "./region";
import { VECTOR_BYTES } from "./regularLoops";
import { TELLING_PART } from "./stalls";

/** A loop that is measured to stall, and has a load that needs more than the store before it wrote. */
export function failedForwarding(region: Region): Verdict | undefined {
  const [overlap] = isStalled(region) ? (region.estimated?.failedForwards ?? []) : [];
  if (!overlap) return undefined;
  const instructions = [overlap.store.op, overlap.load.op].map(refOf);
  return {
    limit: { cause: "chain", kind: "forwarding", instructions },
    certainty: "likely",
    at: overlap.load.op,
    saving: savingOfStall(region),
  };
}

/**
 * A value that was just built field by field is often copied in wider pieces, as when a function returns a struct. The
 * stores may be in another function, but little else can slow a wide load from the stack.
 */
export function earlyCopy(region: Region): Verdict | undefined {
  const { hot, measured } = region;
  if (measured.core.isInOrder) return undefined;
  const copies = hot.filter((op) => partOf(region, [op]) >= MINOR_PART && isWideCopy(op, region));
  if (partOf(region, copies) < TELLING_PART) return undefined;
  const limit = { cause: "chain", kind: "copy", instructions: copies.map(refOf) } as const;
  return { limit, certainty: "likely", at: costliest(region, copies) };
}

/** Whether it loads a vector register from the stack, or from one small place, only to store it. */
function isWideCopy(load: Op, { measured }: Region): boolean {
  const { effects, code, block } = load;
  if (effects?.operation !== "load" || (effects.accesses[0].bytes ?? 0) < VECTOR_BYTES) return false;
  const isLocal =
    code.patterns.of(load).kind === "stack" || (!block.loop && measured.fitsIn(load, "first") === true);
  const user = block.ops.find((op) => op.index > load.index && op.effects?.reads.includes(effects.writes[0]));
  return isLocal && classOf(effects.writes[0]) === "vector" && user?.effects?.operation === "store";
}

/** The same where no estimate shows a stall, but the samples pile up right after such a load. */
export function piledForwarding(region: Region): Verdict | undefined {
  const { hot, measured } = region;
  const load = hot.find((op) => op.loads && pileAfter(region, op) >= TELLING_PART);
  const failures = load
    ? failuresOnWayInto(load.block, measured.core, ({ ops }) => measured.samplesOn(ops))
    : [];
  const store = failures.find((failure) => failure.load.op === load)?.store.op;
  if (!load || !store) return undefined;
  const instructions = [store, load].map(refOf);
  return { limit: { cause: "chain", kind: "forwarding", instructions }, certainty: "likely", at: load };
}

/** A cursor that lives in an object is loaded, stepped and stored in each iteration, and what it points to waits for all of that. */
export function storedCursor(region: Region): Verdict | undefined {
  const { hot, ops, loop, measured } = region;
  const isWaiting = (op: Op): boolean =>
    op.loads && measured.fitsIn(op, "first") === true && pileAfter(region, op) >= TELLING_PART;
  const at = hot.find(isWaiting);
  const cursors = at ? producersIn(loop, at, at.effects?.accesses.flatMap(addressRegisters) ?? []) : [];
  const load = cursors.find((op) => op.loads && op.code.patterns.of(op).kind === "fixed");
  const store = load && ops.find((op) => op.stores && placeOf(op) === placeOf(load));
  if (!at || !load || !store) return undefined;
  const instructions = [load, store].map(refOf);
  return { limit: { cause: "chain", kind: "cursor", instructions }, certainty: "likely", at };
}
