// Memory copied or zeroed eight bytes to a register, where vector registers would move twice as much.

import { countOf } from "../../base/text";
import { cite } from "../cite";
import type { Op } from "../code";
import type { Iteration } from "../iterations";
import type { Place } from "../values/path";
import { type Run, runsIn } from "./copy/runs";
import { overlapsBytes, widen } from "./copy/widen";
import type { Hazard, Rule } from "./rule";

/** Less than this is not worth a vector, unless a loop repeats it. */
const MIN_BYTES = 32;
/** A longer rewrite is too much to read in a message. */
const MAX_SHOWN_LINES = 16;
/** How many accesses back a store is taken to be still on its way to the cache. */
const RECENT_ACCESSES = 16;
const GO_ADVICE =
  "Go picks the registers itself. Use `copy` or `clear` on slices, and pass large structs by pointer.";

export const scalarBlockCopy: Rule = {
  id: "scalar-block-copy",
  family: "job",
  place: 5,
  firesOn: "32 bytes or more copied or zeroed through 8-byte registers, or a loop that does only that",
  quietOn: "Values that are also used; accesses between that may alias",
  find({ ops, loops }) {
    const loopOf = new Map(loops.map((iteration) => [iteration.loop, iteration]));
    // The kernel, whose addresses are negative, may not use vector registers freely.
    const blocks = new Set(
      ops.filter(({ address, stores }) => stores && address >= 0).map(({ block }) => block),
    );
    return [...blocks].flatMap((block) =>
      runsIn(block).flatMap((run) => {
        if (readsFreshStores(run)) return [];
        const straight = run.bytes >= MIN_BYTES && straightHazard(run);
        if (straight) return straight;
        const iteration = block.loop && loopOf.get(block.loop);
        return iteration && isWholeLoop(run, iteration) ? loopHazard(run, iteration) : [];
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

/** The loop does nothing else with memory, and each trip goes on where the last one stopped. */
function isWholeLoop({ bytes, loads, stores }: Run, { path, values, choice }: Iteration): boolean {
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

/** What the two kinds of finding say alike. */
function describe({ loads, stores }: Run): { own: Op[]; verb: string; wide: string; source: string } {
  const own = opsOf([...loads, ...stores]);
  const { architecture, convention, set } = own[0].code;
  const isArm = architecture === "aarch64";
  const copies = loads.length > 0;
  const armWide = `${copies ? "`ldp` and " : ""}\`stp\` of q registers, 32 bytes at a time`;
  const call = copies
    ? "`memcpy` (`memmove` if the blocks may overlap), or assign the whole struct"
    : "`memset`, or a zero initialiser";
  const flags = isArm ? "`-mgeneral-regs-only` and `-mstrict-align` keep" : "`-mno-sse` keeps";
  return {
    own,
    verb: copies ? "copies" : "zeroes",
    wide: isArm ? armWide : "`movups`, 16 bytes at a time",
    source:
      convention === set.conventions.go
        ? GO_ADVICE
        : `Use ${call}. ${flags} the compiler from vector registers, and so does \`volatile\`.`,
  };
}

function straightHazard(run: Run): Hazard | undefined {
  const widened = widen(run);
  if (!widened) return undefined;
  const { replaces, code, reorders } = widened;
  const { own, verb, wide, source } = describe(run);
  const isShown = code.length <= MAX_SHOWN_LINES;
  return {
    at: own[0],
    related: own,
    summary: `This ${verb} ${run.bytes} bytes through general registers, where vector registers would do.`,
    evidence:
      `It takes ${countOf(own.length, "instruction")}, from here to ${cite(own[own.length - 1])}. ` +
      "A vector register moves twice as much.",
    fix: {
      assembly: `${reorders ? "If the source and the destination do not overlap, use" : "Use"} ${wide}${isShown ? ":" : "."}`,
      source,
    },
    rewrite: isShown ? { replaces, code } : undefined,
  };
}

function loopHazard(run: Run, { path }: Iteration): Hazard {
  const { own, verb, wide, source } = describe(run);
  const stored = run.loads.length > 0 ? "what was loaded, unchanged" : "zeroes";
  const lead = run.loads.length > 0 ? "If the source and the destination do not overlap, do" : "Do";
  return {
    at: own[0],
    related: own,
    touches: path,
    summary: `This loop ${verb} ${run.bytes} bytes a trip through general registers, where vector registers would do.`,
    evidence: `Each trip goes on where the last one stopped, and ${cite(own[own.length - 1])} stores ${stored}.`,
    fix: { assembly: `${lead} the bulk with ${wide}, and keep this loop for what is left over.`, source },
  };
}
