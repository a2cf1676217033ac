// Memory copied or zeroed eight bytes to a register, where vector registers would move twice as much.

import type { Op } from "../code";
import type { EstimatedLoop } from "../diagnosis";
import { refOf } from "../ref";
import type { Place } from "../values/path";
import { type Run, runsIn } from "./copy/runs";
import { overlapsBytes, widen } from "./copy/widen";
import { BUSY_CORE, type Hazard, type Rule } from "./rule";

type Found = Hazard<"scalar-block-copy">;

/** A shorter run is not worth a vector, unless a loop repeats it. */
const MIN_BYTES = 32;
/** A longer rewrite is too much to read in a message. */
const MAX_SHOWN_LINES = 16;
/** How many accesses back a store is taken to be still on its way to the cache. */
const RECENT_ACCESSES = 16;

export const scalarBlockCopy: Rule<"scalar-block-copy"> = {
  id: "scalar-block-copy",
  family: "job",
  place: 5,
  firesOn: "32 bytes or more copied or zeroed through 8-byte registers, or a loop that does only that",
  quietOn: "Values that are also used; accesses between that may alias",
  bearsOn: [...BUSY_CORE, "unknown"],
  find({ ops, loops }) {
    const loopOf = new Map(loops.map((diagnosis) => [diagnosis.loop, diagnosis]));
    // The kernel, whose addresses are negative, may not use vector registers freely.
    const blocks = new Set(
      ops.filter(({ address, stores }) => stores && address >= 0).map(({ block }) => block),
    );
    return [...blocks].flatMap((block) =>
      runsIn(block).flatMap((run) => {
        if (readsFreshStores(run)) return [];
        const straight = run.bytes >= MIN_BYTES && straightHazard(run);
        if (straight) return straight;
        const diagnosis = block.loop && loopOf.get(block.loop);
        return diagnosis && isWholeLoop(run, diagnosis) ? loopHazard(run, diagnosis) : [];
      }),
    );
  },
};

/** A wide load cannot take its bytes from narrower stores that are still in flight, so it would stall. */
function readsFreshStores({ loads, places, bytes }: Run): boolean {
  const position = places.findIndex((place) => loads.includes(place));
  const recent = position < 0 ? [] : places.slice(Math.max(0, position - RECENT_ACCESSES), position);
  return recent.some((place) => place.access.stores && overlapsBytes(place, loads[0], bytes));
}

/** The loop does nothing else with memory, and each iteration goes on where the last one stopped. */
function isWholeLoop({ bytes, loads, stores }: Run, { path, values, choice }: EstimatedLoop): boolean {
  const own = opsOf([...loads, ...stores]);
  const isAlone = path.every((op) => own.includes(op) || !(op.loads || op.stores || op.transfer === "call"));
  const [load] = loads;
  const feedsItself =
    load?.origin === stores[0].origin &&
    Math.abs(load.offset - stores[0].offset) < Math.max(bytes, MIN_BYTES);
  const exits = path.filter(({ transfer }) => transfer === "branch");
  if (choice !== "only" || !isAlone || feedsItself || exits.length !== 1) return false;
  const strides = values.strides();
  return [bytes, -bytes].some((stride) => own.every((op) => strides.get(op) === stride));
}

function opsOf(places: Place[]): Op[] {
  return places.map(({ op }) => op).sort((a, b) => a.index - b.index);
}

function straightHazard(run: Run): Found | undefined {
  const widened = widen(run);
  if (!widened) return undefined;
  const { replaces, code, reorders } = widened;
  return {
    ...hazardOf(run, { isLoop: false, needsNoOverlap: reorders }),
    gain: { instructions: replaces.length - code.length },
    rewrite: code.length <= MAX_SHOWN_LINES ? { replaces, code } : undefined,
  };
}

function loopHazard(run: Run, { path }: EstimatedLoop): Found {
  return { ...hazardOf(run, { isLoop: true, needsNoOverlap: run.loads.length > 0 }), touches: path };
}

function hazardOf({ loads, stores, bytes }: Run, shape: { isLoop: boolean; needsNoOverlap: boolean }): Found {
  const own = opsOf([...loads, ...stores]);
  const { convention, set } = own[0].code;
  const [last, isGo] = [refOf(own[own.length - 1]), convention === set.conventions.go];
  return {
    at: own[0],
    related: own,
    facts: { ...shape, copies: loads.length > 0, bytes, instructions: own.length, last, isGo },
  };
}
