// From what the user asked for to the events to count, and which of them belong together.

import type { CountChoices } from "../../api/counters";
import { getOrCreate } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { Core } from "../../isa/cores/ids";
import { type CountedEvent, describeEvent, MAX_EVENTS, roleOf, splitEvents } from "./events";
import { percentOf, type RatioRule, ratiosAmong } from "./ratios";
import { type Formula, formulasFor, pairsOf, TOP_DOWN_CORES } from "./topDown";

export interface EventSelection {
  events: CountedEvent[];
  ratios: RatioRule[];
  /** Most wanted first. */
  bundles: CountedEvent[][];
  topDown?: { core: string; formulas: Formula[] };
  problems: Problem[];
}

const EVERYWHERE = "duration_time,task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions";
const GENERIC = "branches,branch-misses,cache-references,cache-misses";
/** On Arm, perf's `cache-misses` is only the L1's, and `branches` differs between kernels. */
const NEOVERSE =
  "BR_RETIRED,BR_MIS_PRED_RETIRED,L1D_CACHE,L1D_CACHE_REFILL,L2D_CACHE,L2D_CACHE_REFILL,LL_CACHE_RD,LL_CACHE_MISS_RD,DTLB_WALK,L1I_CACHE_REFILL";

export function selectEvents(
  choices: CountChoices,
  { architecture, cores }: { architecture: string; cores: Core[] },
): EventSelection {
  const byName = new Map<string, CountedEvent>();
  const add = (name: string): CountedEvent =>
    getOrCreate(byName, name, () => describeEvent(name, /^(aarch64|arm)/.test(architecture)));
  const addList = (list: string): CountedEvent[][] => splitEvents(list).map((names) => names.map(add));
  const isDefault = !choices.events?.length;
  const formulas = cores.length === 1 ? formulasFor(cores[0]) : undefined;
  if (isDefault) addList(`${EVERYWHERE},${formulas ? NEOVERSE : GENERIC}`);
  const written = (choices.events ?? []).flatMap(addList);
  const asked = (choices.ratios ?? []).map((pair) => askedRatio(pair, addList(pair).flat()));

  const wantsTopDown = isDefault || choices.topDown === true;
  const topDown = wantsTopDown && formulas ? { core: cores[0].name, formulas } : undefined;
  const addArm = (name: string): CountedEvent => plainEvent([...byName.values()], name) ?? add(name);
  const firstLevel = pairsOf(topDown?.formulas.filter(({ depth }) => depth === 0) ?? [])
    .flat()
    .map(addArm);
  const pairs = pairsOf(topDown?.formulas ?? []).map((pair) => pair.map(addArm));

  const events = [...byName.values()];
  if (events.length > MAX_EVENTS) throw new UserError(`That is over ${MAX_EVENTS} events. Name fewer.`);
  const isAsked = (rule: RatioRule): boolean =>
    asked.some(({ name, numerator }) => name === rule.name && numerator === rule.numerator);
  const ratios = [...asked, ...ratiosAmong(events).filter((rule) => !isAsked(rule))];
  const sides = ({ numerator, denominator }: RatioRule): CountedEvent[] => [denominator, numerator];
  const message = `Top-down is for ${TOP_DOWN_CORES}, and this CPU is none of those.`;
  return {
    events,
    ratios,
    bundles: [...written.filter(({ length }) => length > 1), firstLevel, ...pairs, ...ratios.map(sides)],
    topDown,
    problems: choices.topDown && !topDown ? [{ code: "no-top-down", message }] : [],
  };
}

/** The event that Arm calls `name`, however it was written, with no modifiers. */
export function plainEvent(events: CountedEvent[], name: string): CountedEvent | undefined {
  return events.find(({ role, modifiers }) => role === roleOf(name) && modifiers === "");
}

function askedRatio(text: string, events: CountedEvent[]): RatioRule {
  if (events.length === 2) return percentOf(events[0], events[1]);
  throw new UserError(`"${text}" is not a ratio. Name two events, as in branch-misses,branches.`);
}
