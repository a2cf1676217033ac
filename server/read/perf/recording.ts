// Reads a perf.data file: the way in to this folder.

import { statSync } from "node:fs";
import type { EventKind } from "../../api/event";
import type { Narrowing } from "../../api/opening";
import { type Outcome, UNKNOWN_TIME } from "../../api/outcome";
import { causeOf, isSystemError, UserError } from "../../base/errors";
import { InputFile } from "../../base/inputFile";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import type { PageFaults } from "../../model/pageFaults";
import type { RegisterFindings } from "../../model/registerFindings";
import type { Waits } from "../../model/waits";
import type { GeneratedCode } from "./addressSpaces";
import type { BranchRecords } from "./branchRecords";
import { DamageTally, READ_AGAIN } from "./damage";
import { describeAttributes } from "./events";
import { readFooter } from "./footer";
import { folderRecordingError, readHeader } from "./header";
import { keepsOnlySlowLoads } from "./memorySamples";
import { canPutOffStacks, hasGeneratedCode, readStacksOf } from "./laterStacks";
import type { Metadata } from "./metadata";
import type { RecordedModule } from "./modules";
import { PlaceFinder } from "./places";
import { type Break, type RecordVisitor, scanRecords, type Visitors } from "./records";
import { suitsLoops } from "./repeats/loop";
import { readRewriteNote } from "./rewrite/note";
import { SampleReader, type SampleSink } from "./samples";
import { type Setup, setupOf } from "./setup";
import { Sideband } from "./sideband";
import { narrowTime, spanOf } from "./span";
import { filtersByOutcome, speProblems } from "./spe/problems";
import { SpeReader } from "./spe/reader";
import { hasStacks, StackReader } from "./stacks/reader";
import type { StackTable } from "./stacks/table";
import type { RuleFinder } from "./stacks/unwinder";
import { type Thread, Threads } from "./threads";
import type { TimeWindow } from "./timeWindow";

export interface Recording {
  path: string;
  modifiedMs: number;
  /** It was written in a moment, as perf never does, so its date is not that of the run. */
  isCopy?: boolean;
  events: { name: string; kind: EventKind }[];
  modules: RecordedModule[];
  /** A MIDR on Arm, and "vendor,family,model,stepping" on x86. */
  cpuId?: string;
  /** Absent where there is only a program. */
  setup?: Setup;
  outcome: Outcome;
  /** For how long any thread was getting samples. */
  activeSeconds?: number;
  /** How many samples the kernel says that it lost. */
  lostSamples?: number;
  /** The threads with samples, busiest first. */
  threads: Thread[];
  /** Set if samples describe their operations: by Arm SPE, or as memory samples from PEBS or IBS. */
  operations?: { source: "spe" | "memory"; isFilteredByOutcome: boolean };
  /** Set if any event was recorded with call stacks. */
  stacks?: StackTable;
  /** Set in place of `stacks` while they are put off. It reads the file again. */
  readStacks?: (task: Task) => Promise<StackTable>;
  /** Set if any event was recorded with all the branches that were taken before it. */
  branches?: BranchRecords;
  /** Set if `record` sampled registers, and worked out the memory that hot code ranges over. */
  registerFindings?: RegisterFindings;
  /** Set if `record` sampled them. */
  pageFaults?: PageFaults;
  /** Set if `record` watched the threads for where they sleep. */
  waits?: Waits;
  /** Set if it is narrowed to a stretch of time: those seconds, `of` the run's. */
  seconds?: { from: number; to: number; of: number };
  problems: Problem[];
}

/** All that is known before the samples are read. */
export interface FirstPass {
  file: InputFile;
  metadata: Metadata;
  sideband: Sideband;
}

type GeneratedCodeFinder = (known: FirstPass) => GeneratedCode;
/** Opens the unwind tables of a recording's binaries, which are needed while its samples are read. */
type RuleOpener = (outline: Recording) => RuleFinder;

interface Reading {
  choice?: Narrowing;
  findGenerated?: GeneratedCodeFinder;
  openRules?: RuleOpener;
  putsOffStacks?: boolean;
  skipsStacks?: boolean;
}

/** The first pass only hops over samples, so it takes about this much of the time. */
const FIRST_PASS_SHARE = 0.3;
const MOMENT_MS = 50;

/** Gives every sample to `sink`. Damage ends the reading with a problem; only a useless file throws. */
export async function readRecording(
  path: string,
  sink: SampleSink,
  task: Task = {},
  reading: Reading = {},
): Promise<Recording> {
  const file = openRecording(path);
  try {
    return await readPasses(file, sink, task, reading);
  } finally {
    file.close();
  }
}

async function readPasses(
  file: InputFile,
  sink: SampleSink,
  task: Task,
  reading: Reading,
): Promise<Recording> {
  const { choice, findGenerated, openRules } = reading;
  const threads = new Threads(choice);
  const { data, metadata, problems } = readHeader(file);
  const scan = (visitors: Visitors, from: number, to: number): Promise<Break | undefined> =>
    scanRecords(file, data, visitors, (fraction) => {
      task.signal?.throwIfAborted();
      task.report?.("Reading samples", from + (to - from) * fraction);
    });

  const sideband = new Sideband(metadata, threads);
  const flawed = new DamageTally("record");
  const visitFlawed = flawed.add.bind(flawed);
  const firstBreak = await scan({ visit: sideband.visit, visitFlawed }, 0, FIRST_PASS_SHARE);
  if (metadata.attributes.length === 0) {
    throw new UserError(
      `${file.path} describes no events: it is damaged or cut short. Copy or record it again.`,
    );
  }
  const known = { file, metadata, sideband };
  const span =
    threads.choice.time &&
    (await spanOf(metadata, sideband, (visitors) => scan(visitors, FIRST_PASS_SHARE, FIRST_PASS_SHARE)));
  const seconds = narrowTime(sideband, span);
  const generated = findGenerated?.(known);
  const places = new PlaceFinder(sideband, generated);
  const isPutOff = reading.putsOffStacks === true && canPutOffStacks(known);
  const isSkipped = reading.skipsStacks === true && !hasGeneratedCode(known);
  const stacks =
    metadata.attributes.some(hasStacks) && !isPutOff && !isSkipped
      ? stackReader(known, generated, openRules)
      : undefined;
  const sumsRepeats = suitsLoops(data);
  const samples = new SampleReader(metadata, sideband, places, sink, sumsRepeats, stacks);
  const speEvent = metadata.attributes.findIndex(({ type }) => type === sideband.spe.pmuType);
  const spe =
    speEvent < 0 ? undefined : new SpeReader(speEvent, metadata, sideband, places, sink, sumsRepeats);
  const visit: RecordVisitor = (view, offset, type, size) => {
    places.recordsPassed++;
    spe?.visit(view, offset, type, size);
  };
  const secondBreak = await scan(
    { visit, visitSamples: samples.visit, visitTrace: spe?.push, buffer: spe?.buffer ?? samples.buffer },
    FIRST_PASS_SHARE,
    1,
  );
  samples.finish();

  // The header has already told of a file that ends within its data.
  const isCutShort = problems.length > 0 && data.offset + data.size === file.size;
  problems.push(
    ...(isCutShort && firstBreak?.isAtEnd ? [] : breakProblems(firstBreak, secondBreak)),
    ...flawed.problems(),
    ...samples.damage.problems(),
    ...samples.window.problems(),
  );
  const note = readRewriteNote(file);
  const footer = readFooter(file);
  const outcome = outcomeOf(footer, sideband, samples.window);
  const lostSamples = sideband.lost(outcome.ending?.kind === "stopped");
  return {
    ...filesOf(known),
    events: describeAttributes(metadata.attributes, spe?.event),
    cpuId: metadata.cpuId,
    setup: setupOf(metadata),
    outcome,
    lostSamples,
    activeSeconds: samples.activity.seconds,
    // A later pass would count their samples again.
    threads: threads.sampled.map((thread) => ({ ...thread })),
    operations: operationsOf(metadata, spe, samples),
    stacks: stacks?.table,
    readStacks: isPutOff ? (later) => readStacksOf(known, data, later) : undefined,
    branches: samples.branches,
    registerFindings: note?.registerFindings,
    // Only their sums for the whole run are kept.
    pageFaults: seconds ? undefined : note?.pageFaults,
    waits: footer?.waits,
    seconds,
    problems: [
      ...(note?.problems ?? []),
      ...problems,
      ...sideband.problems(lostSamples),
      ...finishSpe(spe, metadata, sideband),
    ],
  };
}

/** The first pass also ends at a record that it cannot understand, which the second steps over. */
function breakProblems(first: Break | undefined, second: Break | undefined): Problem[] {
  const earliest = first ?? second;
  if (!earliest) return [];
  const percent = Math.floor(100 * earliest.fraction);
  const effect =
    second?.fraction === earliest.fraction
      ? `Only the ${percent}% of its data before that is shown.`
      : `Samples after the first ${percent}% of its data may be charged to the wrong binary, or to none.`;
  return [
    { code: "truncated", message: `The recording is damaged: ${earliest.cause}. ${effect} ${READ_AGAIN}` },
  ];
}

/** The kernel's timestamps are finer than the recorder's clock, and a file that perf alone made has them too. */
function outcomeOf(footer: Outcome | undefined, sideband: Sideband, { strayRecords }: TimeWindow): Outcome {
  const { time, ending } = footer ?? { time: UNKNOWN_TIME };
  const lifetime = strayRecords > 0 ? null : sideband.lifetime.seconds;
  return { time: { ...time, wall: lifetime ?? time.wall }, ending };
}

function filesOf({
  file,
  metadata,
  sideband,
}: FirstPass): Pick<Recording, "path" | "modifiedMs" | "isCopy" | "modules"> {
  return {
    path: file.path,
    modifiedMs: file.stats.mtimeMs,
    isCopy: Math.abs(file.stats.mtimeMs - file.stats.birthtimeMs) < MOMENT_MS,
    modules: withBuildIds(sideband.modules.all, metadata.buildIdsByPath),
  };
}

function stackReader(known: FirstPass, generated?: GeneratedCode, openRules?: RuleOpener): StackReader {
  const { metadata, sideband } = known;
  const findRule =
    openRules?.({
      ...filesOf(known),
      events: [],
      outcome: { time: UNKNOWN_TIME },
      threads: [],
      problems: [],
    }) ?? (() => "missing");
  const places = new PlaceFinder(sideband, generated);
  return new StackReader(metadata.attributes, places, sideband.modules.unknown.index, findRule);
}

function operationsOf(
  { attributes }: Metadata,
  spe: SpeReader | undefined,
  { memory }: SampleReader,
): Recording["operations"] {
  if (spe) return { source: "spe", isFilteredByOutcome: filtersByOutcome(attributes[spe.event]) };
  return memory.hasAny
    ? { source: "memory", isFilteredByOutcome: attributes.some(keepsOnlySlowLoads) }
    : undefined;
}

function finishSpe(reader: SpeReader | undefined, metadata: Metadata, { spe }: Sideband): Problem[] {
  if (reader) return speProblems(metadata.attributes[reader.event], spe, reader.midrs, reader.finish());
  if (spe.pmuType === undefined) return [];
  const message =
    "The recording holds Arm SPE data, but not the event that it belongs to. Only its ordinary samples are shown.";
  return [{ code: "undecoded-trace", message }];
}

/**
 * perf fills its table of build ids when it exits, from the files then at each path. If one path held
 * several files during the run, the table cannot speak for all of them, so it speaks for none.
 */
function withBuildIds(modules: RecordedModule[], buildIdsByPath: Map<string, string>): RecordedModule[] {
  const filesAtPath = new Map<string, number>();
  for (const { path, inode } of modules)
    filesAtPath.set(path, (filesAtPath.get(path) ?? 0) + (inode ? 1 : 0));
  return modules.map((module) => {
    const isShared = (filesAtPath.get(module.path) ?? 0) > 1;
    return module.buildId || isShared ? module : { ...module, buildId: buildIdsByPath.get(module.path) };
  });
}

function openRecording(path: string): InputFile {
  let file: InputFile | undefined;
  try {
    file = InputFile.open(path);
  } catch (error) {
    const isDenied = isSystemError(error) && error.code === "EACCES";
    const fix = isDenied
      ? "perf lets only a recording's owner read it: chown it to yourself."
      : "Check the path.";
    throw new UserError(`Cannot open ${path}: ${causeOf(error)}. ${fix}`);
  }
  if (file) return file;
  if (statSync(path).isDirectory()) throw folderRecordingError(path);
  throw new UserError(`${path} is a pipe or device. Save the recording to a file, and open that.`);
}

/** Whether perf got as far as writing a complete file. One whose header contradicts itself still holds the run. */
export function isFinishedRecording(path: string): boolean {
  const file = InputFile.tryOpen(path);
  try {
    return file !== undefined && readHeader(file).problems.every(({ code }) => code === "damaged-header");
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  } finally {
    file?.close();
  }
}
