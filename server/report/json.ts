// The shapes that `--json` prints. Scripts depend on them: add fields, but never rename or remove one.

import { demangle } from "../binary/demangle";
import type { AnnotatedInstruction, Annotation } from "../profile/annotation";
import type { Cost } from "../profile/cost";
import type { ProfiledFunction } from "../profile/module";
import type { Profile, ProfileEvent } from "../profile/profile";
import type { Problem } from "../protocol";
import { formatAddress } from "../support/address";
import { getOrCreate } from "../support/collections";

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
}

interface FunctionJson extends CostJson {
  name: string | null;
  symbol: string | null;
  address: string | null;
  module: string;
}

interface InstructionJson extends CostJson {
  address: string;
  text: string;
  source: { file: string; line: number; function: string; symbol: string }[];
  blame: number;
}

export interface TopJson {
  events: EventJson[];
  functions: FunctionJson[];
  problems: Problem[];
}

export interface AnnotateJson {
  function: FunctionJson;
  architecture: string;
  events: EventJson[];
  instructions: InstructionJson[];
  loops: never[];
  findings: never[];
  problems: Problem[];
}

export function topJson(profile: Profile, event: ProfileEvent): TopJson {
  const functions = profile.functions(event).map((entry) => functionJson(profile, entry));
  return { events: eventsJson(profile), functions, problems: profile.problems };
}

export function annotateJson(annotation: Annotation, problems: Problem[]): AnnotateJson {
  const { profile, subject } = annotation;
  const names = new Map<string, string>();
  const instructions = annotation.instructions.map((instruction) => ({
    address: formatAddress(instruction.address),
    text: instructionText(instruction),
    source: instruction.frames.map(({ file, line, symbol }) => {
      return { file, line, function: getOrCreate(names, symbol, () => demangle(symbol)), symbol };
    }),
    ...costJson(profile, instruction.cost),
    blame: instruction.cost.shareOf(subject.cost, profile.mainEvent.index),
  }));
  return {
    function: functionJson(profile, subject),
    architecture: annotation.architecture,
    events: eventsJson(profile),
    instructions,
    loops: [],
    findings: [],
    problems,
  };
}

function eventsJson({ events, total }: Profile): EventJson[] {
  return events.map(({ name, samples, index, isPrecise }) => ({
    name,
    samples,
    period: total.periods[index],
    precise: isPrecise,
  }));
}

function functionJson(profile: Profile, { name, code, module, cost }: ProfiledFunction): FunctionJson {
  return {
    name,
    symbol: code?.routine.symbols.at(0)?.name ?? null,
    address: code ? formatAddress(code.routine.start) : null,
    module: module.recorded.path,
    ...costJson(profile, cost),
  };
}

function costJson({ events }: Profile, cost: Cost): CostJson {
  const byName = (values: number[]): PerEvent =>
    Object.fromEntries(events.map(({ name, index }) => [name, values[index]]));
  return { samples: byName(cost.samples), periods: byName(cost.periods) };
}

/** In objdump's manner: the operands as they are, then the name of what they point to. */
function instructionText({ mnemonic, operands, destination }: AnnotatedInstruction): string {
  return [mnemonic, operands, destination && `<${destination.name}>`].filter(Boolean).join(" ");
}
