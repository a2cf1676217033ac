// Which wait holds a program up while all its threads sleep. Most of them then only wait for another, or idle in the
// background. The program goes on when the first wait ends, so that one gets the blame, unless it cannot be told from others.

import type { WaitKind } from "../../api/timeline";
import { overlapOf, type Spans, TIMED_FUTEX } from "../../model/waits";

interface Sleep {
  kind: WaitKind;
  call: string;
  /** In order. A thread that woke and went back to the same wait has two that touch. */
  spans: Spans;
}

/** An unbroken stay at one wait. `wakes` tells that the thread ran now and then. */
interface Stay<T> {
  wait: T;
  from: number;
  to: number;
  wakes: boolean;
}

/** The seconds of `idle` that each wait is to blame for. They may add up to less. */
export function holdUpsOf<T extends Sleep>(waits: T[], idle: Spans): Map<T, number> {
  const stays = waits.flatMap(staysOf).sort((a, b) => a.to - b.to);
  const times = [...new Set(stays.flatMap(({ from, to }) => [from, to]))].sort((a, b) => a - b);
  const blamed = new Map<T, number>();
  for (const [from, to] of overlapOf(
    idle,
    times.slice(1).map((end, index) => [times[index], end]),
  )) {
    const wait = culpritAmong(stays.filter((stay) => stay.from <= from && stay.to >= to));
    if (wait) blamed.set(wait, (blamed.get(wait) ?? 0) + to - from);
  }
  return blamed;
}

function staysOf<T extends Sleep>(wait: T): Stay<T>[] {
  const stays: Stay<T>[] = [];
  for (const [from, to] of wait.spans) {
    const last = stays.at(-1);
    if (last?.to === from) Object.assign(last, { to, wakes: true });
    else stays.push({ wait, from, to, wakes: false });
  }
  return stays;
}

/** `stays` are those of one moment, by their ends. */
function culpritAmong<T extends Sleep>(stays: Stay<T>[]): T | undefined {
  if (stays.length <= 1) return stays.at(0)?.wait;
  const needsAnother = ({ wait }: Stay<T>): boolean =>
    wait.kind === "process" || (wait.kind === "lock" && wait.call !== TIMED_FUTEX);
  const first = stays.filter((stay) => stay.to === stays[0].to && !needsAnother(stay));
  // One long sleep ends only by the clock, so whatever ends with it was woken by its thread.
  const sleeps = first.filter(({ wait, wakes }) => wait.kind === "sleep" && !wakes);
  return [first, sleeps].find(({ length }) => length === 1)?.[0].wait;
}
