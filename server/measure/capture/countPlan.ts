// Decides what to count together, by trying it: a hypervisor or the NMI watchdog may keep counters for itself.

import { getOrCreate } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import { listSome, splitLines, truncate } from "../../base/text";
import { type CountedEvent, describeEvent } from "../counters/events";
import { capacitiesUpTo, planGroups } from "../counters/groups";
import type { EventSelection } from "../counters/selection";
import { parseStatLine, readingOf, type StatLine, RUN_TIME, SEPARATOR } from "../counters/statLines";
import { perfFailure } from "./diagnosis";
import type { Facts } from "./facts";
import type { Host } from "./host/host";
import { commandLine } from "./host/shell";
import { asError, permissionObstacle, pmuObstacle } from "./obstacles";

export const COUNT_ACTION = "count events";

export interface CountPlan {
  /** Each has runs of its own. There is at least one, which may be empty. */
  groups: CountedEvent[][];
  /** These take no counter of the core, so they are in every run. */
  others: CountedEvent[];
  /** perf 7.3 counts the times of a run as 0 beside other events. Only the footer of its table then has them. */
  needsTable: boolean;
  problems: Problem[];
}

/** No common core has more general counters. */
const USUAL_MOST_COUNTERS = 8;
const MAX_SAID_LENGTH = 200;
/** Every kernel has it, and perf refuses a run in which it can count nothing. */
export const TIMER = "task-clock";
export const DURATION = describeEvent("duration_time", false);

/** The arguments after `perf stat` that count a group. */
export function countArguments(group: CountedEvent[], others: CountedEvent[], needsTable = false): string[] {
  const specs = (events: CountedEvent[]): string[] => [...new Set(events.flatMap(({ spec }) => spec ?? []))];
  const members = specs(group);
  const grouped = members.length > 1 ? [`{${members.join(",")}}`] : members;
  const loose = specs(others).filter((spec) => !(needsTable && RUN_TIME.test(spec)));
  const format = needsTable ? ["--no-big-num"] : ["-x", SEPARATOR];
  return [...format, "-e", [...grouped, ...loose, ...(loose.includes(TIMER) ? [] : [TIMER])].join(",")];
}

interface Trial {
  rows: StatLine[];
  said: string;
  status: number;
}

export class CountPlanner {
  private readonly trials = new Map<string, Promise<Trial>>();

  constructor(
    private readonly host: Host,
    private readonly facts: Facts,
    private readonly signal?: AbortSignal,
  ) {}

  /** With `hasTimeout`, each run is timed too, which tells whether the timeout ended it. */
  async plan(
    selection: EventSelection,
    hasTimeout: boolean,
    mostCounters = USUAL_MOST_COUNTERS,
  ): Promise<CountPlan> {
    const cycles = describeEvent("cycles", false);
    const { usable, refusals } = await this.sort([cycles, ...selection.events.filter(({ spec }) => spec)]);
    const hasPmu = usable.includes(cycles);
    const events = usable.filter((event) => event !== cycles);
    if (refusals.length === selection.events.length) throw new UserError(refusals[0].message);
    const onCore: CountedEvent[] = [];
    for (const event of events) {
      if (
        event.source === "core" ||
        (event.source === "unknown" && hasPmu && (await this.fits([cycles, event])))
      )
        onCore.push(event);
    }
    const groups = await this.group(onCore, selection.bundles, mostCounters);
    const missing = selection.events.filter((event) => event.source === "core" && !onCore.includes(event));
    const others = [...events.filter((event) => !onCore.includes(event)), ...(hasTimeout ? [DURATION] : [])];
    return {
      groups: groups.length > 0 ? groups : [[]],
      others,
      needsTable: others.some(({ spec = "" }) => RUN_TIME.test(spec)) && !(await this.countsDuration()),
      problems: [...refusals, ...this.missingProblems(missing, hasPmu)],
    };
  }

  /** One event that perf refuses fails the whole command, so a failed list is halved until it is found. */
  private async sort(events: CountedEvent[]): Promise<{ usable: CountedEvent[]; refusals: Problem[] }> {
    const { rows, said } = await this.attempt([], events);
    if (wasOpened(TIMER, rows)) {
      const usable = events.filter(({ spec = "" }) => wasOpened(spec, rows));
      return { usable, refusals: await this.denials(events.filter((event) => !usable.includes(event))) };
    }
    await this.requireCounting();
    if (events.length === 1) return { usable: [], refusals: [this.refusal(events[0], said)] };
    const half = events.length >> 1;
    const [first, second] = [await this.sort(events.slice(0, half)), await this.sort(events.slice(half))];
    return { usable: [...first.usable, ...second.usable], refusals: [...first.refusals, ...second.refusals] };
  }

  /** perf 7.3 calls an event that it was denied "not supported", and gives the reason only if it is the only event. */
  private async denials(unopened: CountedEvent[]): Promise<Problem[]> {
    const denials: Problem[] = [];
    for (const event of this.facts.isRoot ? [] : unopened) {
      // An event of the core falls back to user space, unless it names where to count.
      if (event.source === "core" && /^u?$/.test(event.modifiers)) continue;
      const { said } = await this.stat(["-e", event.spec ?? ""]);
      if (permissionObstacle(said, this.facts)) denials.push(this.refusal(event, said));
    }
    return denials;
  }

  private async countsDuration(): Promise<boolean> {
    const { rows } = await this.attempt([], [DURATION]);
    return Number(readingOf(DURATION.name, rows)?.value) > 0;
  }

  private async requireCounting(): Promise<void> {
    const { rows, said, status } = await this.attempt([], []);
    if (wasOpened(TIMER, rows)) return;
    throw asError(
      this.host.name,
      perfFailure({ errors: said, code: status, signal: null }, this.facts, "stat"),
      COUNT_ACTION,
    );
  }

  private refusal({ name }: CountedEvent, said: string): Problem {
    if (permissionObstacle(said, this.facts) || /No permissions/.test(said)) {
      const message = `Permission denied for the event ${name} on ${this.host.name}. Use sudo (--sudo, or a target's "sudo").`;
      return { code: "event-refused", message };
    }
    const why = /syntax error/.test(said)
      ? `does not know the event ${name}`
      : `cannot count ${name} (${gist(said)})`;
    return {
      code: "unknown-event",
      message: `perf on ${this.host.name} ${why}. "perf list" there shows the events that it has.`,
    };
  }

  private missingProblems(missing: CountedEvent[], hasPmu: boolean): Problem[] {
    if (missing.length === 0) return [];
    const { cause, fix } = pmuObstacle(this.facts);
    if (!hasPmu) return [{ code: "no-pmu", message: `${cause} ${fix}` }];
    const message = `The PMU of ${this.host.name} does not offer ${listSome(missing.map(({ name }) => name))}.`;
    return [{ code: "events-missing", message }];
  }

  private async group(
    events: CountedEvent[],
    bundles: CountedEvent[][],
    most: number,
  ): Promise<CountedEvent[][]> {
    let groups: CountedEvent[][] = [];
    for (const capacity of capacitiesUpTo(most)) {
      groups = planGroups(events, bundles, capacity);
      if (await this.allFit(groups)) break;
    }
    return groups;
  }

  private async allFit(groups: CountedEvent[][]): Promise<boolean> {
    for (const group of groups) if (group.length > 1 && !(await this.fits(group))) return false;
    return true;
  }

  /** The kernel may refuse a group that is too large, or take it and never run it. */
  private async fits(group: CountedEvent[]): Promise<boolean> {
    const { rows } = await this.attempt(group, []);
    return group.every(({ spec = "" }) => typeof readingOf(spec, rows)?.value === "number");
  }

  private attempt(group: CountedEvent[], others: CountedEvent[]): Promise<Trial> {
    return this.stat(countArguments(group, others));
  }

  private stat(options: string[]): Promise<Trial> {
    const args = [this.facts.perf.command, "stat", ...options, "--", "/bin/sh", "-c", ":"];
    return getOrCreate(this.trials, args.join(" "), async () => {
      // Only the end of stderr is kept, so the rows come as reports.
      const script = `said=$(${commandLine(args)} 2>&1); status=$?
printf '%s\\n' "$said" | while read -r line; do report line "$line"; done; exit $status`;
      const { reports, status } = await this.host.ask(script, this.signal);
      const lines = reports.map(({ value }) => value);
      return { rows: lines.flatMap((line) => parseStatLine(line) ?? []), said: lines.join("\n"), status };
    });
  }
}

function wasOpened(spec: string, rows: StatLine[]): boolean {
  return (readingOf(spec, rows)?.value ?? "not-supported") !== "not-supported";
}

function gist(said: string): string {
  return truncate(splitLines(said).join(" ").replace(/\s+/g, " ").trim(), MAX_SAID_LENGTH);
}
