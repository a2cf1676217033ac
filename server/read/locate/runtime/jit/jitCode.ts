// Gives samples in anonymous memory to the functions that a JIT compiler says it put there. A process's files are
// read when its first such sample comes.

import { getOrCreate, lazy } from "../../../../base/collections";
import { unlessDamaged } from "../../../../base/errors";
import type { Problem } from "../../../../base/problem";
import { formatSize } from "../../../../base/text";
import type { GeneratedCode, Resolution } from "../../../perf/addressSpaces";
import { BEFORE_RECORDING } from "../../../perf/clock";
import type { RecordedModule } from "../../../perf/modules";
import { emptyResolution } from "../../../perf/places";
import type { Sideband } from "../../../perf/sideband";
import type { Opened } from "../namedCode";
import type { Found, JitFileFinder } from "./finder";
import { MAX_DUMP_BYTES, readJitdump } from "./jitdump";
import { MAX_MAP_BYTES, readPerfMap } from "./perfMap";
import { Placements } from "./placements";
import { perfMapPath, processesOf, type RecordedProcess } from "./processes";
import { MAX_FUNCTIONS } from "./routines";
import { type AddModule, type FunctionCode, DumpSource, type ImageMaker, MapSource } from "./sources";

const HOW_TO_NAME =
  "asmheat has .NET and the JVM name such code, if it starts them. Otherwise it takes a perf map or jitdump: node --perf-prof, DOTNET_PerfMapEnabled=1, " +
  "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or python -X perf.";
const HOW_TO_SUPPLY = "Put a file from another machine beside the recording.";
const MAX_REFUSALS_SHOWN = 3;
/** How many forks back inherited code is looked for. */
const MAX_ANCESTORS = 8;

export class JitCode implements GeneratedCode {
  private readonly processes = lazy(() => processesOf(this.sideband));
  private readonly sources = new Map<RecordedProcess, FunctionCode[]>();
  private readonly makers = new Map<number, ImageMaker>();
  private readonly refusals: string[] = [];
  private lacksFile = false;
  private readonly totals = { bytes: 0, functions: 0 };

  /** `isMonotonic`: the recording has the clock that jitdumps use. `identity` tells it from other recordings. */
  constructor(
    private readonly sideband: Sideband,
    private readonly finder: JitFileFinder,
    private readonly isMonotonic: boolean,
    private readonly identity: () => string,
  ) {}

  /** The processes that had samples in anonymous memory, or handed such memory down. */
  get sampledProcesses(): RecordedProcess[] {
    return [...this.sources.keys()];
  }

  resolve(pid: number, time: number, address: number, isInherited: boolean, result: Resolution): void {
    if (this.sideband.modules.all[result.module].kind !== "anonymous") return;
    let process = this.processes().get(pid);
    if (this.resolveIn(process, time, address, result) || !isInherited) return;
    // A child has the code that its parent had at the fork, whenever it runs it.
    const { from, until } = result;
    for (let depth = 0; depth < MAX_ANCESTORS; depth++) {
      const fork = process?.forks.findLast((fork) => fork.time <= time);
      process = fork && this.processes().get(fork.parentPid);
      if (!fork || this.resolveIn(process, fork.time, address, result)) break;
    }
    [result.from, result.until] = [from, until];
  }

  /** The index of the module whose code ran at an address, unless that has moved since it was loaded. */
  moduleAt(pid: number, time: number, address: number): number | undefined {
    const result = emptyResolution();
    return this.resolveIn(this.processes().get(pid), time, address, result) && result.shift === 0
      ? result.module
      : undefined;
  }

  open(module: RecordedModule, offsets: number[], report: (problem: Problem) => void): Opened {
    const make = this.makers.get(module.index);
    if (make) return { image: make(offsets, report) };
    const untimed = [...this.sources.values()].flat().flatMap((source) => {
      if (!(source instanceof DumpSource && source.lacksTimes)) return [];
      return (
        `${source.path} has several functions at some addresses, ` +
        `and its clock is not the recording's. Use "asmheat record --mode counters", or "perf record -k mono" without SPE.`
      );
    });
    const causes = [...this.refusals, ...untimed].slice(0, MAX_REFUSALS_SHOWN);
    const advice = this.totals.bytes > 0 && !this.lacksFile ? [HOW_TO_NAME] : [HOW_TO_NAME, HOW_TO_SUPPLY];
    const message = ["Code that was generated at run time has no names.", ...causes, ...advice].join(" ");
    return { absence: { code: "jit-code-unnamed", message } };
  }

  private resolveIn(
    process: RecordedProcess | undefined,
    time: number,
    address: number,
    result: Resolution,
  ): boolean {
    if (!process) return false;
    const sources = getOrCreate(this.sources, process, () => [
      ...[...process.dumpPaths].flatMap((path) => this.readDump(path, process) ?? []),
      ...(this.readMap(process) ?? []),
    ]);
    return sources.some((source) => source.resolve(time, address, result));
  }

  private readMap(process: RecordedProcess): FunctionCode[] | undefined {
    const path = perfMapPath(process.pid);
    const found = this.find(path, process, MAX_MAP_BYTES);
    if (!found.file) return undefined;
    const { routines, damage } = readPerfMap(found.file.bytes);
    this.totals.functions += routines.length;
    const placements = new Placements(
      routines.map((code) => ({ start: code.start, end: code.end, time: BEFORE_RECORDING, code })),
    );
    const cause = damage ?? overlapDamage(placements, routines);
    return [new MapSource(path, placements, this.moduleAdder(path, process, found, cause))];
  }

  private readDump(path: string, process: RecordedProcess): FunctionCode | undefined {
    const found = this.find(path, process, MAX_DUMP_BYTES);
    if (!found.file) {
      this.lacksFile = true;
      if (!found.refusal) this.refusals.push(`Cannot find ${path}.`);
      return undefined;
    }
    const { bytes, modifiedMs } = found.file;
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const hasClock = this.isMonotonic && this.sideband.isTimed;
    const dump = unlessDamaged(
      () => readJitdump(bytes, (offset) => (hasClock ? this.sideband.clock.read(view, offset) : 0)),
      (cause) => void this.refusals.push(`${path} was not used: ${cause}.`),
    );
    if (!dump) return undefined;
    // A runtime names the file by the id that it writes in it, in a container too.
    const namedPid = Number(/(\d+)\.dump$/.exec(path)?.[1] ?? dump.pid);
    if (dump.pid !== namedPid && dump.pid !== process.pid)
      return void this.refusals.push(
        `${path} was not used: the file of that name was written by another process, ${dump.pid}.`,
      );
    this.totals.functions += dump.placements.length;
    const isTimed = hasClock && !dump.hasCounterTimes;
    if (isTimed) dump.placements.sort((a, b) => a.time - b.time || 0);
    else for (const placement of dump.placements) placement.time = BEFORE_RECORDING;
    if (isTimed && process.startTime !== undefined) {
      if ((dump.placements.at(-1)?.time ?? Infinity) < process.startTime)
        return void this.refusals.push(`${path} was not used: it is older than the process.`);
      // Loads that begin with the process vouch for it better than any date.
      if (dump.placements.length > 0 && dump.placements[0].time >= process.startTime) found.doubt = undefined;
    }
    const placements = new Placements(dump.placements);
    const addModule = this.moduleAdder(
      path,
      process,
      found,
      dump.damage ?? overlapDamage(placements, dump.placements),
    );
    return new DumpSource(path, { ...dump, placements, modifiedMs }, isTimed, addModule);
  }

  private find(path: string, process: RecordedProcess, maxBytes: number): Found {
    const isFull = this.totals.bytes > MAX_DUMP_BYTES || this.totals.functions > MAX_FUNCTIONS;
    const found: Found = isFull
      ? { refusal: `${path} was not read: other processes' files have used up the limit.` }
      : this.finder.find(path, process, maxBytes);
    this.totals.bytes += found.file?.bytes.length ?? 0;
    if (found.refusal) this.refusals.push(found.refusal);
    return found;
  }

  /** What is wrong with a file is said of each module that comes from it, or else of the samples left unnamed. */
  private moduleAdder(
    path: string,
    { pid }: RecordedProcess,
    { file, doubt }: Found,
    damage?: string,
  ): AddModule {
    const problems: Problem[] = [];
    const cause = file?.isCut ? `it is over ${formatSize(file.bytes.length)}` : damage;
    if (cause) {
      const message = `Only part of ${path} was read: ${cause}.`;
      problems.push({
        code: "damaged-jit-file",
        message: `${message} Some generated code may have no name.`,
      });
      this.refusals.push(message);
    }
    if (doubt) {
      const message = `${path} names generated code, but cannot be confirmed as the file of the recorded process ${pid}: ${doubt}.`;
      problems.push({ code: "unverified-jit-file", message });
    }
    return (make) => {
      const { index } = this.sideband.modules.generatedModule({ path, firstMapped: this.identity() });
      this.makers.set(index, (offsets, report) => {
        problems.splice(0).forEach(report);
        return make(offsets, report);
      });
      return index;
    };
  }
}

function overlapDamage<T>(indexed: Placements<T>, all: unknown[]): string | undefined {
  return indexed.all.length < all.length ? "its functions overlap far more than real ones do" : undefined;
}
