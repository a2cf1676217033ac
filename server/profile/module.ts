// A module of a profile: its sampled addresses, grouped into functions once its binary has been found.

import type { ElfAddress, FileOffset } from "../base/address";
import { getOrCreate, lazy } from "../base/collections";
import type { Problem } from "../base/problem";
import { baseName } from "../base/text";
import { Cost } from "../model/cost";
import { Binary, routineLabel, routineName } from "../read/binary/binary";
import { compactName } from "../read/binary/compactName";
import type { LinkedFile } from "../read/binary/dwarf/debugInfo";
import type { CodeImage } from "../read/binary/image";
import { codeIdOf } from "../read/binary/sameCode";
import type { Routine } from "../read/binary/symbols";
import type { BinaryLocator } from "../read/locate/binaries/locator";
import type { Opened } from "../read/locate/runtime/namedCode";
import type { RuntimeOpener } from "../read/locate/runtime/runtimeCode";
import { formerPathOf, type RecordedModule } from "../read/perf/modules";
import { sharedCodeProblems } from "./aliases";

/** A sampled address. */
export interface Site {
  address: ElfAddress;
  cost: Cost;
}

export class ProfiledFunction {
  readonly sites: Site[] = [];
  readonly cost: Cost;
  /** Set if it can be disassembled. */
  readonly code: { binary: CodeImage; routine: Routine } | undefined;

  /** With no `routine`, it stands for all of a module's samples that lie in no known function. */
  constructor(
    readonly module: ProfiledModule,
    readonly routine: Routine | undefined,
    eventCount: number,
  ) {
    const { binary } = module;
    this.cost = new Cost(eventCount);
    this.code = binary && routine && !binary.whyNoBytes ? { binary, routine } : undefined;
  }

  get name(): string | null {
    return this.routine ? routineName(this.routine) : null;
  }

  get label(): string {
    return this.routine ? routineLabel(this.routine) : "(no symbol)";
  }

  /** The label, cut down to fit a table or a sentence. Two functions may share one. */
  get title(): string {
    return compactName(this.label);
  }
}

export class ProfiledModule {
  readonly name: string;
  readonly cost: Cost;
  problems: Problem[] = [];
  /** The functions that have samples. */
  readonly functions = lazy(() => this.groupSites());
  /** Equal for two modules only if they load the same code and data, which a build id does not prove. */
  readonly codeId = lazy(() => (this.binary instanceof Binary ? codeIdOf(this.binary.code) : undefined));
  private opened?: Opened;
  private readonly byRoutine = new Map<Routine | undefined, ProfiledFunction>();

  constructor(
    readonly recorded: RecordedModule,
    private readonly costs: Map<FileOffset, Cost>,
    private readonly eventCount: number,
    private readonly locator: BinaryLocator,
    private readonly openRuntime?: RuntimeOpener,
  ) {
    this.name = baseName(formerPathOf(recorded));
    this.cost = new Cost(eventCount);
    for (const cost of costs.values()) this.cost.add(cost);
  }

  /** Undefined unless the very file that ran can be found. */
  get binary(): CodeImage | undefined {
    return (this.opened ??= this.open()).image;
  }

  /** Why a module that is no file has no names, if it has none. */
  get absence(): Problem | undefined {
    return this.recorded.kind === "file" ? undefined : (this.opened ??= this.open()).absence;
  }

  /** Whether a problem already tells why it has no lines, so that building with -g is not the answer. */
  get hasLostDebugInfo(): boolean {
    return this.problems.some(({ code }) => code === "damaged-binary" || code === "debug-file-unusable");
  }

  /** Whether its debug info is in the program itself, whose date is then that of the link. */
  get hasOwnDebugInfo(): boolean {
    return this.binary instanceof Binary && this.binary.debug === undefined;
  }

  /** Whether its paths are those of another machine. */
  get ranElsewhere(): boolean {
    return this.locator.ranElsewhere(this.recorded);
  }

  /** Any function of the binary, sampled or not. With no `routine`, the entry for all that lies outside them. */
  functionOf(routine: Routine | undefined): ProfiledFunction {
    this.functions();
    return this.entryFor(routine);
  }

  /** The other files that hold debug info for its samples. */
  linkedFiles(): LinkedFile[] {
    const { binary } = this;
    if (!(binary instanceof Binary)) return [];
    return binary.linkedFiles([...this.costs.keys()].flatMap((offset) => binary.addressOf(offset) ?? []));
  }

  /** Takes the binary that an earlier reading of the recording opened, with all that it has decoded and has yet to report. */
  takeBinaryFrom(earlier: ProfiledModule): void {
    if (!(earlier.opened?.image instanceof Binary)) return;
    [this.opened, this.problems] = [earlier.opened, earlier.problems];
    earlier.opened = undefined;
  }

  close(): void {
    this.opened?.image?.close();
  }

  private open(): Opened {
    const report = (problem: Problem): void => this.report(problem);
    if (this.recorded.kind !== "file")
      return this.openRuntime?.(this.recorded, [...this.costs.keys()], report) ?? {};
    const { code, debug, problem, debugProblem } = this.locator.locate(this.recorded);
    for (const each of [problem, debugProblem]) if (each) this.report(each);
    if (!code) return {};
    return {
      image: new Binary(this.name, code, debug, report, this.locator.linkedFiles(this.recorded, code, debug)),
    };
  }

  private report(problem: Problem): void {
    if (!this.problems.some(({ message }) => message === problem.message)) this.problems.push(problem);
  }

  private groupSites(): ProfiledFunction[] {
    const binary = this.costs.size > 0 ? this.binary : undefined;
    for (const offset of Float64Array.from(this.costs.keys()).sort() as Iterable<FileOffset>) {
      const cost = this.costs.get(offset) as Cost;
      const address = binary?.addressOf(offset);
      const entry = this.entryFor(address === undefined ? undefined : binary?.routineAt(address));
      entry.cost.add(cost);
      if (address !== undefined) entry.sites.push({ address, cost });
    }
    const functions = [...this.byRoutine.values()];
    for (const problem of sharedCodeProblems(this, functions)) this.report(problem);
    return functions;
  }

  private entryFor(routine: Routine | undefined): ProfiledFunction {
    return getOrCreate(this.byRoutine, routine, () => new ProfiledFunction(this, routine, this.eventCount));
  }
}
