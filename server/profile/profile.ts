// An open recording: its events, and their counts by module and function.

import path from "node:path";
import { formatPart } from "../api/counts";
import type { ProfileEvent } from "../api/event";
import type { OpenOptions, Origin, SearchPaths } from "../api/opening";
import { type Outcome, UNKNOWN_TIME } from "../api/outcome";
import type { FileOffset } from "../base/address";
import { UserError } from "../base/errors";
import type { Problem } from "../base/problem";
import type { Task } from "../base/task";
import { baseName } from "../base/text";
import { Cost, hottestFirst } from "../model/cost";
import { BinaryLocator } from "../read/locate/binaries/locator";
import { BinaryStore } from "../read/locate/binaries/store";
import { RuntimeCode } from "../read/locate/runtime/runtimeCode";
import { type KeptSources, SourceFinder } from "../read/locate/source/finder";
import type { GeneratedCode } from "../read/perf/addressSpaces";
import { isSystemPath, type RecordedModule, UNKNOWN_PATH } from "../read/perf/modules";
import { type FirstPass, readRecording, type Recording } from "../read/perf/recording";
import { checkedOutcome } from "./checkedOutcome";
import { fetchDebugFiles } from "./debugFiles";
import { chooseMainEvent, describeEvents, namesOf } from "./events";
import { findSums, nameOnAnyCore } from "./eventSums";
import { headlinesOf } from "./headlines";
import { type ProfiledFunction, ProfiledModule } from "./module";
import { narrowingProblems, requireChosen } from "./narrowing";
import { emptyRecordingOf } from "./program";
import { SiteCounter } from "./siteCounter";
import { describeSpeEvents, SPE_COLUMN_COUNT } from "./speEvents";
import { CallGraph } from "./stacks/callGraph";
import { UnwindTables } from "./stacks/unwindTables";
import { labelIfSynthetic } from "./synthetic";

/** What a profile knows of the run that it is kept as. */
interface KeptRun {
  title: string;
  /** What `openProfile` takes to open it. */
  path: string;
  manifest: { outcome?: Outcome };
  sources(): KeptSources;
}

/** A few samples always skid out of user space and into the kernel. */
const NOTABLE_UNMAPPED_SHARE = 0.05;

export class Profile {
  /** The events that were recorded, and their sums on a hybrid CPU. */
  readonly events: ProfileEvent[];
  /** All that can colour the heat: those, and then the figures within SPE records. */
  readonly heatEvents: ProfileEvent[];
  /** The event that best stands for time. */
  readonly mainEvent: ProfileEvent;
  /** Every module that was mapped, hottest first. */
  readonly modules: ProfiledModule[];
  readonly total: Cost;
  readonly sources: SourceFinder;
  /** The length of every `Cost`. */
  readonly eventCount: number;
  readonly locator: BinaryLocator;
  private graph?: CallGraph;
  private readonly notes: Problem[];
  private fetchProblems: Problem[] = [];
  private keptAs?: KeptRun;

  /** Keeps no binaries open yet, so that the recorder can bring them first. */
  static async read(
    file: string,
    options: OpenOptions,
    task: Task,
    store = new BinaryStore(),
  ): Promise<Profile> {
    const counter = new SiteCounter();
    let runtime: RuntimeCode | undefined;
    const folders = options.binaryPaths ?? [];
    const findGenerated = (known: FirstPass): GeneratedCode =>
      (runtime = new RuntimeCode(known, folders, store)).jit;
    const tables = new UnwindTables(folders, store);
    const { choice, putsOffStacks, skipsStacks } = options;
    const reading = { choice, putsOffStacks, skipsStacks, findGenerated, openRules: tables.open };
    const recording = await readRecording(file, counter, task, reading).finally(() => tables.close());
    requireChosen(recording.threads, options.choice);
    return new Profile(recording, counter, options, store, true, runtime);
  }

  /** A program or library on its own, to be analysed with no recording. */
  static ofProgram(file: string, paths: SearchPaths = {}): Profile {
    return new Profile(emptyRecordingOf(file), new SiteCounter(), paths, new BinaryStore(), false);
  }

  /** Without `isRecorded` there are no `events`, and `mainEvent` is a placeholder. */
  private constructor(
    readonly recording: Recording,
    counter: SiteCounter,
    private readonly options: OpenOptions,
    store: BinaryStore,
    readonly isRecorded: boolean,
    readonly runtime?: RuntimeCode,
  ) {
    this.notes = [...(options.notes ?? [])];
    const sums = findSums(recording.events, counter.sampledEvents);
    this.eventCount = recording.events.length + sums.length + (recording.operations ? SPE_COLUMN_COUNT : 0);
    const costs = counter.costs(this.eventCount, sums);
    this.locator = new BinaryLocator(recording, options.binaryPaths ?? [], store);
    const openRuntime = runtime?.opener(recording, this.locator);
    const modules = recording.modules.map(
      (module) =>
        new ProfiledModule(
          module,
          costs.get(module.index) ?? new Map<FileOffset, Cost>(),
          this.eventCount,
          this.locator,
          openRuntime,
        ),
    );
    this.total = Cost.sum(this.eventCount, modules);
    const events = labelIfSynthetic(
      recording,
      describeEvents(recording, sums, this.total, counter.exactSamples),
    );
    this.events = isRecorded ? events : [];
    const measures = recording.operations ? describeSpeEvents(this.total) : [];
    this.heatEvents = [...this.events, ...labelIfSynthetic(recording, measures)];
    this.mainEvent = chooseMainEvent(events);
    this.modules = hottestFirst(modules, this.mainEvent.index);
    this.sources = new SourceFinder(
      [...(options.sourcePaths ?? []), path.dirname(path.resolve(recording.path))],
      options.sourceMap,
      modules,
    );
  }

  /**
   * For when the recording has been rewritten, or its binaries have arrived. It closes this profile. An open binary
   * remembers which of its debug files were missing, so `reusesBinaries` is only for when no more can arrive.
   */
  async readAgain(task: Task, { reusesBinaries = false } = {}): Promise<Profile> {
    const profile = await Profile.read(this.recording.path, { ...this.options, skipsStacks: false }, task);
    const reusable = reusesBinaries ? this.modules : [];
    const files = new Map(reusable.map((module) => [fileKeyOf(module.recorded), module]));
    for (const module of profile.modules) {
      const earlier = module.recorded.kind === "file" && files.get(fileKeyOf(module.recorded));
      if (earlier) module.takeBinaryFrom(earlier);
    }
    profile.fetchProblems = this.fetchProblems;
    this.close();
    return profile;
  }

  /** Undefined for a plain perf.data. */
  get run(): KeptRun | undefined {
    return this.keptAs;
  }

  /** What the run took, and how it ended, as far as that is known. */
  get outcome(): Outcome {
    const whole = this.run?.manifest.outcome ?? this.recording.outcome;
    const { seconds } = this.recording;
    // The kernel tells CPU time only for the whole run.
    return seconds
      ? { ...whole, time: { ...UNKNOWN_TIME, wall: seconds.to - seconds.from } }
      : checkedOutcome(whole, this);
  }

  get allowsExcerpts(): boolean {
    return this.options.allowsExcerpts === true;
  }

  /** Something short to call it by. */
  get title(): string {
    return this.run?.title ?? path.basename(this.shownPath);
  }

  /** Where the user finds its recording. */
  get shownPath(): string {
    return this.options.destination ?? this.recording.path;
  }

  get sampledModules(): ProfiledModule[] {
    return this.modules.filter(({ cost }) => cost.sampleCount > 0);
  }

  /** The modules whose code is needed: with samples, on a stack, or the program itself. Stack copies may lead into any file. */
  get usedModules(): ProfiledModule[] {
    const { stacks, waits, setup } = this.recording;
    const program = baseName(setup?.command?.at(0) ?? "");
    const waitedIn = new Set(waits?.sites.flatMap(({ frames }) => frames.map(([file]) => file)));
    return this.modules.filter(
      ({ cost, recorded }) =>
        cost.sampleCount > 0 ||
        waitedIn.has(recorded.path) ||
        (recorded.kind === "file" && baseName(recorded.path) === program && !isSystemPath(recorded.path)) ||
        stacks?.offsetsByModule().has(recorded.index) === true ||
        (stacks?.needsBinaries === true && recorded.kind === "file"),
    );
  }

  /** What is known so far: binaries and their debug info are read lazily. */
  get problems(): Problem[] {
    if (!this.isRecorded) return this.modules.flatMap(({ problems }) => problems);
    const empty = this.total.sampleCount === 0 && !this.recording.seconds ? [NO_SAMPLES] : [];
    const headlines = headlinesOf(this).map(({ code, message }) => ({ code, message }));
    return [
      ...this.notes,
      ...narrowingProblems(this.recording),
      ...this.recording.problems,
      ...empty,
      ...this.fetchProblems,
      ...this.unmappedProblems(),
      ...this.unnamedProblems(),
      ...this.sampledModules.flatMap(({ problems }) => problems),
      // The recorder's notes may have said how the run ended.
      ...headlines.filter(({ code }) => !this.notes.some((note) => note.code === code)),
    ];
  }

  /** What `openProfile` needs to give this profile again. */
  get origin(): Origin {
    const { binaryPaths, sourcePaths, sourceMap, choice } = this.options;
    return {
      path: this.run?.path ?? this.recording.path,
      binaryPaths,
      sourcePaths,
      sourceMap,
      choice,
      notes: this.notes,
    };
  }

  /** Undefined unless some event has call stacks, and they have been read. */
  callGraph(): CallGraph | undefined {
    const { stacks } = this.recording;
    return stacks && (this.graph ??= new CallGraph(this, stacks));
  }

  /** Reads them, if that was put off. */
  async readStacks(task: Task): Promise<void> {
    this.recording.stacks ??= await this.recording.readStacks?.(task);
  }

  /** Asks debuginfod for what the hot modules lack, if the user has configured it. */
  async fetchDebugFiles(task: Task): Promise<void> {
    this.fetchProblems = await fetchDebugFiles(this, task);
  }

  /** From now on its sources are the run's, and it is opened again from there. */
  belongTo(run: KeptRun): void {
    this.sources.useKept(run.sources());
    this.keptAs = run;
  }

  /** Adds what the recorder learned, such as a crash, which the file itself does not tell. */
  note(problems: Problem[]): void {
    this.notes.push(...problems);
  }

  /** The functions that have samples, hottest first. Their costs add up to the total. */
  functions(event = this.mainEvent): ProfiledFunction[] {
    return hottestFirst(
      this.sampledModules.flatMap((module) => module.functions()),
      event.index,
    );
  }

  eventNamed(name: string): ProfileEvent {
    const event =
      this.heatEvents.find((event) => namesOf(event).includes(name)) ??
      // Where only one kind of core ran the program, its event is the sum.
      this.events.find((event) => event.samples > 0 && nameOnAnyCore(event.name)?.split(":")[0] === name);
    if (event) return event;
    const names = this.heatEvents.map(({ shortName, ratio }) => ratio?.name ?? shortName).join(", ");
    throw new UserError(`The recording has no event "${name}". It has: ${names}.`);
  }

  close(): void {
    for (const module of this.modules) module.close();
  }

  private unnamedProblems(): Problem[] {
    const matters = ({ cost }: ProfiledModule): boolean =>
      cost.shareOf(this.total, this.mainEvent.index) >= NOTABLE_UNMAPPED_SHARE;
    return this.modules.filter(matters).flatMap(({ absence }) => absence ?? []);
  }

  private unmappedProblems(): Problem[] {
    const unknown = this.modules.find(({ recorded }) => recorded.path === UNKNOWN_PATH);
    const { index, label } = this.mainEvent;
    if (!unknown || unknown.cost.shareOf(this.total, index) < NOTABLE_UNMAPPED_SHARE) return [];
    const message =
      `${formatPart(unknown.cost, this.total, index)} of ${label} fell at addresses that the recording has no mapping for. ` +
      "They may be the kernel's, or records were lost. " +
      "perf also misses a program with accents in its path when it attaches to it: start the program under perf.";
    return [{ code: "unmapped-samples", message }];
  }
}

function fileKeyOf({ path, buildId, inode, firstMapped }: RecordedModule): string {
  return JSON.stringify([path, buildId, inode, firstMapped]);
}

export const NO_SAMPLES: Problem = {
  code: "no-samples",
  message:
    "The recording has no samples. Give the program more work: it needs to use the CPU for a good part of a second.",
};
