// Works out what a recording's registers show of its hottest functions, while they are still at hand.

import { Code } from "../../analysis/code";
import { footprintsOf } from "../../analysis/registers/footprints";
import { type LoopReading, readLoops } from "../../analysis/registers/loops";
import { Machine } from "../../analysis/registers/machine";
import { type Activation, Returns } from "../../analysis/registers/returns";
import { groupBy } from "../../base/collections";
import { orRefusal, UserError } from "../../base/errors";
import type { CacheSizes, Footprints, MeasuredLoop } from "../../model/registerFindings";
import { annotate } from "../../profile/annotation";
import { functionCodeOf } from "../../profile/functionCode";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import type { RegisterSample } from "../../read/perf/rewrite/registers";

/** Each is disassembled before `record` returns, and so are a few of their callers. */
const MAX_FUNCTIONS = 6;
const MAX_FUNCTION_BYTES = 2 ** 15;
const LEAST_SHARE = 0.04;
/** With this many in each function, all still fit in the recording's note. */
const MAX_ACCESSES = 1000;
/** More samples would take time, and change a loop's figures by only a few percent. */
const MAX_LOOP_SAMPLES = 1200;
const MAX_CALLERS = 2;
/** No core runs a loop this fast or this long, so such a figure came from something that is no counter. */
const [LEAST_CYCLES, MOST_TRIPS] = [0.4, 2 ** 40];

export interface HostSpeed {
  caches?: CacheSizes;
  /** It is asked only if a loop's time was measured, and cycles were not counted. */
  clockRate?: () => Promise<number | undefined>;
}

/** A sample, with the activations that have been found for it, innermost first. */
interface Stack {
  sample: RegisterSample;
  subject?: ProfiledFunction;
  activations: Activation[];
}

export async function measureFootprints(
  profile: Profile,
  samples: RegisterSample[],
  { caches, clockRate }: HostSpeed,
): Promise<Footprints> {
  const reader = new CodeReader(profile);
  const stacks: Stack[] = samples.map((sample) => ({ sample, activations: [] }));
  const isHot = ({ cost }: ProfiledFunction): boolean =>
    cost.shareOf(profile.total, profile.mainEvent.index) >= LEAST_SHARE;
  const accesses = new Map<Code, Footprints["functions"][number]["accesses"]>();
  for (const subject of profile
    .functions()
    .filter((each) => isHot(each) && isSmallEnough(each))
    .slice(0, MAX_FUNCTIONS)) {
    const code = await reader.codeOf(subject);
    if (code) accesses.set(code, footprintsOf(code, place(stacks, subject, code)).slice(0, MAX_ACCESSES));
  }
  const goModules = [...reader.known.keys()].flatMap(({ module }) =>
    module.binary?.isGo ? module.recorded.index : [],
  );
  const interval = Math.ceil(stacks.length / MAX_LOOP_SAMPLES);
  const inOrder = stacks.sort((a, b) => a.sample.time - b.sample.time);
  const threads = [...groupBy(inOrder, ({ sample }) => threadOf(sample, goModules)).values()].map((own) =>
    own.filter((_, index) => index % interval === 0),
  );
  const readings = await loopsIn(threads, reader);
  const needsClock =
    profile.mainEvent.kind === "timer" && readings.some(({ samplesPerIteration }) => samplesPerIteration);
  const hertz = needsClock ? await clockRate?.() : undefined;
  const cyclesPerSample = (cyclesOfRun(profile, hertz) * interval) / stacks.length;
  const loops = groupBy(readings, ({ loop }) => loop.first.code);
  const functions = [...reader.known].flatMap(
    ([
      {
        module: { recorded },
      },
      code,
    ]) =>
      code
        ? {
            module: recorded.path,
            buildId: recorded.buildId,
            accesses: accesses.get(code) ?? [],
            loops: (loops.get(code) ?? []).flatMap((reading) => measuredLoop(reading, cyclesPerSample)),
          }
        : [],
  );
  return { caches, hertz, functions };
}

/** A goroutine moves between threads, and takes its counters along. Go keeps it in a register. */
function threadOf({ pid, tid, module, registers }: RegisterSample, goModules: number[]): string {
  return goModules.includes(module) ? `${pid} ${registers("r14") ?? registers("x28")}` : String(tid);
}

function isSmallEnough({ code }: ProfiledFunction): boolean {
  return code !== undefined && code.routine.end - code.routine.start <= MAX_FUNCTION_BYTES;
}

class CodeReader {
  readonly known = new Map<ProfiledFunction, Code | undefined>();

  constructor(private readonly profile: Profile) {}

  async codeOf(subject: ProfiledFunction): Promise<Code | undefined> {
    if (!this.known.has(subject) && isSmallEnough(subject)) {
      const code = await orRefusal(
        async () => new Code(await functionCodeOf(await annotate(this.profile, subject))),
      );
      this.known.set(subject, code instanceof UserError ? undefined : code);
    }
    return this.known.get(subject);
  }
}

/** Gives the samples in a function their first activation, and returns them with their instructions. */
function place(
  stacks: Stack[],
  subject: ProfiledFunction,
  code: Code,
): (RegisterSample & Pick<Activation, "op">)[] {
  const { recorded, binary } = subject.module;
  return stacks.flatMap((stack) => {
    const { sample } = stack;
    const op = sample.module === recorded.index ? code.opAt(binary?.addressOf(sample.offset)) : undefined;
    if (op)
      Object.assign(stack, {
        subject,
        activations: [{ op, machine: new Machine(sample, sample.address - op.address) }],
      });
    return op ? { ...sample, op } : [];
  });
}

async function loopsIn(threads: Stack[][], reader: CodeReader): Promise<LoopReading[]> {
  const returns = new Returns();
  for (let depth = 0; depth < MAX_CALLERS; depth++) await addCallers(threads.flat(), depth, returns, reader);
  return readLoops(
    threads.map((own) => own.map(({ activations }) => activations)),
    returns,
  );
}

/** Finds the caller of each activation at a depth, where that is in the same binary and has a notable part of the samples. */
async function addCallers(
  stacks: Stack[],
  depth: number,
  returns: Returns,
  reader: CodeReader,
): Promise<void> {
  const calls = stacks.flatMap(({ subject, activations }) => {
    const after = activations.length > depth ? returns.leave(activations[depth]) : undefined;
    if (!after || !subject) return [];
    const routine = subject.module.binary?.routineAt(after.address);
    return routine ? { activations, ...after, caller: subject.module.functionOf(routine) } : [];
  });
  for (const [caller, own] of groupBy(calls, (call) => call.caller)) {
    const code = own.length >= LEAST_SHARE * stacks.length ? await reader.codeOf(caller) : undefined;
    for (const { activations, address, machine } of own) {
      const op = code?.ops[(code.opAt(address)?.index ?? 0) - 1];
      if (op?.transfer === "call") activations.push({ op, machine });
    }
  }
}

/** NaN if the recording has no measure of them. */
function cyclesOfRun({ total, mainEvent: { kind, index } }: Profile, hertz = NaN): number {
  return total.periods[index] * (kind === "cycles" ? 1 : hertz / 1e9);
}

function measuredLoop(
  { loop, trips, samplesPerIteration = NaN }: LoopReading,
  cyclesPerSample: number,
): MeasuredLoop[] {
  const cycles = samplesPerIteration * cyclesPerSample || undefined;
  if ((cycles ?? Infinity) < LEAST_CYCLES || (trips ?? 0) > MOST_TRIPS) return [];
  return (trips ?? cycles) ? [{ address: loop.header.first.address, trips, cycles }] : [];
}
