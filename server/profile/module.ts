// A module of a profile: its sampled addresses, grouped into functions once its binary has been found.

import { Binary, routineLabel, routineName } from "../binary/binary";
import type { BinaryLocator } from "../binary/locator";
import { nameParts } from "../binary/names";
import type { Routine } from "../binary/symbols";
import type { RecordedModule } from "../perf/modules";
import type { Problem } from "../protocol";
import type { ElfAddress, FileOffset } from "../support/address";
import { getOrCreate, groupBy, lazy } from "../support/collections";
import { baseName } from "../support/text";
import { Cost } from "./cost";

/** A sampled address. */
export interface Site {
  address: ElfAddress;
  cost: Cost;
}

export class ProfiledFunction {
  readonly sites: Site[] = [];
  readonly cost: Cost;

  /** With no `code`, it stands for all of a module's samples that lie in no known function. */
  constructor(
    readonly module: ProfiledModule,
    readonly code: { binary: Binary; routine: Routine } | undefined,
    eventCount: number,
  ) {
    this.cost = new Cost(eventCount);
  }

  get name(): string | null {
    return this.code ? routineName(this.code.routine) : null;
  }

  get label(): string {
    return this.code ? routineLabel(this.code.routine) : "(no symbol)";
  }
}

export class ProfiledModule {
  readonly name: string;
  readonly cost: Cost;
  readonly problems: Problem[] = [];
  /** The functions that have samples. */
  readonly functions = lazy(() => this.groupSites());
  private readonly byLastName = lazy(() =>
    groupBy(this.functions(), ({ name }) => nameParts(name ?? "").at(-1)),
  );
  private opened?: { binary: Binary | undefined };
  private readonly byRoutine = new Map<Routine | undefined, ProfiledFunction>();

  constructor(
    readonly recorded: RecordedModule,
    private readonly costs: Map<FileOffset, Cost>,
    private readonly eventCount: number,
    private readonly locator: BinaryLocator,
  ) {
    this.name = baseName(recorded.path);
    this.cost = new Cost(eventCount);
    for (const cost of costs.values()) this.cost.add(cost);
  }

  /** Undefined unless the very file that ran can be found. */
  get binary(): Binary | undefined {
    return (this.opened ??= { binary: this.open() }).binary;
  }

  /** Any function of the binary, sampled or not. */
  functionOf(routine: Routine): ProfiledFunction {
    this.functions();
    return this.entryFor(routine);
  }

  /** The sampled functions whose name, without its scopes, is `name`. */
  functionsEndingIn(name: string): ProfiledFunction[] {
    return this.byLastName().get(name) ?? [];
  }

  close(): void {
    this.opened?.binary?.close();
  }

  private open(): Binary | undefined {
    if (this.recorded.kind !== "file") return undefined;
    const { code, debug, problem } = this.locator.locate(this.recorded);
    if (problem) this.report(problem);
    return code && new Binary(this.name, code, debug, (problem) => this.report(problem));
  }

  private report(problem: Problem): void {
    if (!this.problems.some(({ message }) => message === problem.message)) this.problems.push(problem);
  }

  private groupSites(): ProfiledFunction[] {
    for (const [offset, cost] of [...this.costs].sort(([a], [b]) => a - b)) {
      const address = this.binary?.code.addressOf(offset);
      const entry = this.entryFor(address === undefined ? undefined : this.binary?.routineAt(address));
      entry.cost.add(cost);
      if (address !== undefined) entry.sites.push({ address, cost });
    }
    return [...this.byRoutine.values()];
  }

  private entryFor(routine: Routine | undefined): ProfiledFunction {
    return getOrCreate(this.byRoutine, routine, () => {
      const { binary } = this;
      return new ProfiledFunction(this, binary && routine && { binary, routine }, this.eventCount);
    });
  }
}
