// The shapes that `--json` prints. Scripts depend on them: add fields, but never rename or remove one.

import type { Finding } from "../analysis/findings";
import type { ProfileEvent } from "../api/event";
import type { Ending, RunTime } from "../api/outcome";
import { DATA_SOURCES, fractionOf, quotientOf } from "../api/spe";
import { formatAddress } from "../base/address";
import { memoized } from "../base/collections";
import type { Problem } from "../base/problem";
import type { Examination } from "../engine/examination";
import type { Cost } from "../model/cost";
import type { Frame } from "../model/frame";
import { SpeTally } from "../model/speTally";
import type { AnnotatedInstruction } from "../profile/annotation";
import type { ProfiledFunction } from "../profile/module";
import type { Profile } from "../profile/profile";
import { demangle } from "../read/binary/demangle";
import { type AnalysisJson, analysisJson } from "./analysisJson";
import {
  callsIn,
  type CallsJson,
  callsJson,
  type StackCostJson,
  type StacksJson,
  stacksJson,
  totalJson,
} from "./callCosts";

/** By event name. */
type PerEvent = Record<string, number>;

interface EventJson {
  name: string;
  samples: number;
  period: number;
  precise: boolean;
}

interface CostJson {
  samples: PerEvent;
  periods: PerEvent;
  /** On a hybrid CPU: events added up over its kinds of core. */
  sums?: { samples: PerEvent; periods: PerEvent };
  /** These two are there if the recording has SPE or memory samples. */
  spe?: SpeJson;
  /** The rates and mean latencies that some record speaks for. */
  speRatios?: PerEvent;
}

/** Numbers of records, but for the latencies, which are sums of cycles. */
interface SpeJson {
  l1Miss: number;
  llcMiss: number;
  tlbMiss: number;
  mispredict: number;
  latency: { total: number; issue: number; translation: number };
  sources: Record<string, number>;
}

export interface FunctionJson extends CostJson {
  name: string | null;
  symbol: string | null;
  address: string | null;
  module: string;
  /** With all that it calls, where there are call stacks. */
  total?: StackCostJson;
}

export interface SourceJson {
  file: string;
  line: number;
  function: string;
  symbol: string;
}

interface InstructionJson extends CostJson {
  address: string;
  text: string;
  source: SourceJson[];
  blame: number;
  /** What its callees cost, where there are call stacks. */
  calls?: CallsJson;
}

/** Seconds, and how the run ended. Null is what the recording does not tell. */
interface OutcomeJson {
  time: RunTime;
  ending: Ending | null;
}

export interface TopJson extends OutcomeJson {
  events: EventJson[];
  threads: { pid: number; tid: number; name: string; samples: number }[];
  functions: FunctionJson[];
  stacks?: StacksJson;
  problems: Problem[];
}

export interface AnnotateJson extends AnalysisJson, OutcomeJson {
  function: FunctionJson;
  architecture: string;
  events: EventJson[];
  instructions: InstructionJson[];
  stacks?: StacksJson;
  problems: Problem[];
}

export function topJson(profile: Profile, event: ProfileEvent, listed = profile.functions(event)): TopJson {
  const functions = listed.map((entry) => functionJson(profile, entry));
  const threads = profile.recording.threads.map(({ pid, tid, name, samples }) => ({
    pid,
    tid,
    name,
    samples,
  }));
  return {
    ...outcomeJson(profile),
    events: eventsJson(profile),
    threads,
    functions,
    stacks: stacksJson(profile, event),
    problems: profile.problems,
  };
}

export function annotateJson(
  examination: Examination,
  findings: Finding[],
  problems: Problem[],
): AnnotateJson {
  const { profile, subject, analysis } = examination;
  const nameOf = memoized(demangle);
  const calls = callsIn(examination, profile.mainEvent);
  const instructions = examination.instructions.map((instruction, index) => ({
    address: formatAddress(instruction.address),
    text: instructionText(instruction),
    source: instruction.frames.map((frame) => sourceJson(frame, nameOf)),
    ...costJson(profile, instruction.cost),
    blame: analysis.measured?.shareOf([analysis.code.ops[index]], profile.mainEvent) ?? 0,
    calls: callsJson(profile, calls.get(index)),
  }));
  return {
    ...outcomeJson(profile),
    function: functionJson(profile, subject),
    architecture: examination.architecture,
    events: eventsJson(profile),
    instructions,
    stacks: stacksJson(profile, profile.mainEvent),
    ...analysisJson(analysis, findings, profile.mainEvent),
    problems,
  };
}

function outcomeJson({ outcome: { time, ending } }: Profile): OutcomeJson {
  return { time, ending: ending ?? null };
}

function eventsJson({ events, total }: Profile): EventJson[] {
  return events
    .filter(({ parts }) => !parts)
    .map(({ name, samples, index, isPrecise }) => ({
      name,
      samples,
      period: total.periods[index],
      precise: isPrecise,
    }));
}

export function sourceJson({ file, line, symbol }: Frame, nameOf = demangle): SourceJson {
  return { file, line, function: nameOf(symbol), symbol };
}

export function functionJson(profile: Profile, subject: ProfiledFunction): FunctionJson {
  const { name, routine, module, cost } = subject;
  return {
    name,
    symbol: routine?.symbols.at(0)?.name ?? null,
    address: routine ? formatAddress(routine.start) : null,
    module: module.recorded.path,
    ...costJson(profile, cost),
    total: totalJson(profile, subject),
  };
}

function costJson({ events, heatEvents, recording }: Profile, cost: Cost): CostJson {
  const sums = events.filter(({ parts }) => parts);
  const recorded = countsJson(sums.length > 0 ? events.filter(({ parts }) => !parts) : events, cost);
  const counts = sums.length > 0 ? { ...recorded, sums: countsJson(sums, cost) } : recorded;
  if (!recording.operations) return counts;
  const tally = cost.spe ?? new SpeTally();
  return { ...counts, spe: speJson(tally), speRatios: ratiosJson(heatEvents, tally) };
}

function countsJson(events: ProfileEvent[], cost: Cost): { samples: PerEvent; periods: PerEvent } {
  const byName = (values: number[]): PerEvent =>
    Object.fromEntries(events.map(({ name, index }) => [name, values[index]]));
  return { samples: byName(cost.samples), periods: byName(cost.periods) };
}

function speJson(tally: SpeTally): SpeJson {
  const sources = DATA_SOURCES.filter((source) => tally.loadsFrom(source) > 0);
  return {
    l1Miss: tally.misses("l1Miss").amount,
    llcMiss: tally.misses("llcMiss").amount,
    tlbMiss: tally.misses("tlbMiss").amount,
    mispredict: tally.misses("mispredict").amount,
    latency: {
      total: tally.latency("total").amount,
      issue: tally.latency("issue").amount,
      translation: tally.latency("translation").amount,
    },
    sources: Object.fromEntries(sources.map((source) => [source, tally.loadsFrom(source)])),
  };
}

function ratiosJson(events: ProfileEvent[], tally: SpeTally): PerEvent {
  const ratios = events.flatMap(({ ratio }) =>
    ratio && fractionOf(ratio, tally.counts()).records > 0 ? [ratio] : [],
  );
  return Object.fromEntries(
    ratios.map((ratio) => [ratio.name, quotientOf(fractionOf(ratio, tally.counts()))]),
  );
}

/** In objdump's manner: the operands as they are, then the name of what they point to. */
function instructionText({ mnemonic, operands, destination }: AnnotatedInstruction): string {
  return [mnemonic, operands, destination && `<${destination.name}>`].filter(Boolean).join(" ");
}
