// Cost by call stack: the way in to this folder. A sample counts once toward anything on its stack, however often
// recursion puts it there.

import type { ProfileEvent } from "../../api/event";
import type { StackMethod } from "../../api/stacks";
import { lazy, sumBy } from "../../base/collections";
import { Cost } from "../../model/cost";
import type { StackCount, StackTable } from "../../read/perf/stacks/table";
import type { ProfiledFunction } from "../module";
import type { Profile } from "../profile";
import { FrameResolver, type Stack, type StackFrame } from "./frames";
import type { Blame, Flaw } from "./gaps";

/** Names, through `charge`, all that a stack's samples count toward. */
type Charger<K> = (frames: StackFrame[], charge: (key: K) => void) => void;

/** Undefined if the event's samples have no stacks. Nothing is worked out until it is asked for. */
export function callGraphOf(profile: Profile, event: ProfileEvent): CallGraph | undefined {
  return profile.callGraph()?.methodOf(event) && profile.callGraph();
}

export class CallGraph {
  /** The total of every function that is on a stack: its own cost, and that of all it called. */
  readonly totals = lazy(() =>
    this.costBy<ProfiledFunction>((frames, charge) => frames.forEach(({ host }) => charge(host))),
  );
  /** Every distinct frame. */
  readonly frames = lazy(() => {
    const all = new Set<StackFrame>();
    for (const { frames } of this.stacks()) frames.forEach((frame) => all.add(frame));
    return all;
  });
  /** By an event's index: its flawed stacks, and the share whose callers are estimated. */
  readonly flaws = new Map<number, Map<Flaw, Blame>>();
  readonly estimatedShares = new Map<number, number>();
  private readonly callerPlaces = lazy(() => [...this.table.callerPlaces()]);
  private readonly resolver: FrameResolver;

  constructor(
    readonly profile: Profile,
    private readonly table: StackTable,
  ) {
    this.resolver = new FrameResolver(profile, table);
  }

  /** The events that have stacks. */
  get events(): ProfileEvent[] {
    return this.profile.events.filter((event) => this.methodOf(event));
  }

  methodOf({ parts, index }: ProfileEvent): StackMethod | undefined {
    return (parts ?? [index]).map((part) => this.table.methods.get(part)).find(Boolean);
  }

  /** How many stack copies its callers draw on. Undefined unless `record` took copies beside its samples. */
  copiesOf({ parts, index }: ProfileEvent): number | undefined {
    const counts = (parts ?? [index]).flatMap((part) => this.table.copiesUsed.get(part) ?? []);
    return counts.length > 0 ? sumBy(counts, Number) : undefined;
  }

  /** False if no stack has a frame inside one of its own. That is far quicker to learn than what it calls. */
  mayCall({ module, routine }: ProfiledFunction): boolean {
    const isIn = (place: number): boolean =>
      this.table.place(place).module === module.recorded.index &&
      this.resolver.frameOf(place).host.routine === routine;
    return this.callerPlaces().some(isIn);
  }

  totalOf(subject: ProfiledFunction): Cost {
    return this.totals().get(subject) ?? new Cost(this.profile.eventCount);
  }

  /** Every function that is on a stack of the event, by total. Of two that tie, the caller mostly has less of its own. */
  byTotal(event: ProfileEvent): ProfiledFunction[] {
    const own = ({ cost }: ProfiledFunction): number => cost.periods[event.index];
    const total = (host: ProfiledFunction): number => this.totalOf(host).periods[event.index];
    const hosts = [...this.totals().keys()].filter((host) => this.totalOf(host).samples[event.index] > 0);
    return hosts.reverse().sort((a, b) => total(b) - total(a) || own(a) - own(b));
  }

  /** Each distinct stack, once for each recorded event. With `event`, only its own. */
  *stacks(event?: ProfileEvent): Generator<Stack & StackCount> {
    const { table } = this;
    const wanted = event && (event.parts ?? [event.index]);
    for (let index = 0; index < table.countsLength; index++) {
      const count = table.count(index);
      if (wanted && !wanted.includes(count.event)) continue;
      yield Object.assign(count, this.resolver.stack(index, table.methods.get(count.event) === "fp"));
    }
  }

  costBy<K>(charger: Charger<K>): Map<K, Cost> {
    const { eventCount, events } = this.profile;
    const sums = events.filter(({ parts }) => parts);
    const accounts = new Map<K, { cost: Cost; last?: StackCount }>();
    for (const stack of this.stacks()) {
      charger(stack.frames, (key) => {
        let account = accounts.get(key);
        if (!account) accounts.set(key, (account = { cost: new Cost(eventCount) }));
        if (account.last !== stack) addCount(account.cost, stack, sums);
        account.last = stack;
      });
    }
    return new Map([...accounts].map(([key, { cost }]) => [key, cost]));
  }
}

function addCount(cost: Cost, { event, samples, period }: StackCount, sums: ProfileEvent[]): void {
  cost.sampleCount += samples;
  cost.samples[event] += samples;
  cost.periods[event] += period;
  for (const { index, parts } of sums) {
    if (!parts?.includes(event)) continue;
    cost.samples[index] += samples;
    cost.periods[index] += period;
  }
}
