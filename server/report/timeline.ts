// A run over time, and where its threads slept.

import { NARROW_TIME_COMMAND } from "../api/constants";
import type { ThreadName, Timeline, Wait, Waiting, WaitKind } from "../api/timeline";
import type { Problem } from "../base/problem";
import { measure } from "./page/amounts";
import { buttons, functionSpan, note, numeric, prose, sourceSpan } from "./page/content";
import type { Block, Section } from "./page/model";

const MAX_WAITS = 12;
const WAITS_FOR: Record<WaitKind, string> = {
  sleep: "sleeping",
  lock: "waiting for a lock or another thread",
  io: "waiting for input or output",
  process: "waiting for another process",
  other: "asleep",
};

export const MORE_PRIVILEGE =
  "This host does not show where a thread sleeps to the user who recorded it. " +
  "With --sudo, or with kernel.yama.ptrace_scope at 0, each wait gets its call and line.";

/** `isLive` tells that the page is in the editor, where it can narrow the profile. */
export function timelineSection(timeline: Timeline, isLive = false): Section {
  const { seconds, chosen, functions, lanes } = timeline;
  const plot: Block = {
    ...{ kind: "timeline", seconds, chosen, command: isLive ? NARROW_TIME_COMMAND : undefined },
    series: [...functions.map(functionSpan), { text: "other functions" }],
    lanes: lanes.map(({ thread, costs, asleep }) => ({
      name: thread ? threadText(thread) : lanes.length > 1 ? "All threads" : "",
      costs,
      asleep,
    })),
  };
  const hint = chosen
    ? buttons({ "Show the Whole Run": NARROW_TIME_COMMAND })
    : note("Drag over it to narrow every view to that stretch of time.");
  return { title: "Timeline", blocks: isLive ? [plot, hint] : [plot] };
}

export function waitsSection({ waits, gap }: Waiting): Section {
  const title = "Off the CPU";
  if (waits.length === 0) return { title, blocks: [] };
  const columns = [
    { title: "Thread" },
    numeric("Asleep"),
    numeric("All asleep"),
    { title: "What it did" },
    { title: "Called from" },
  ];
  const rows = waits.slice(0, MAX_WAITS).map((wait) => [
    threadText(wait.thread),
    ...[wait.seconds, wait.idleSeconds].map((seconds) => ({
      content: `~${seconds.toFixed(2)} s`,
      amount: { ...measure(seconds, "s"), isEstimate: true },
    })),
    prose(waitText(wait)),
    [
      ...(wait.function ? [functionSpan(wait.function), " "] : []),
      ...(wait.source ? [sourceSpan(wait.source)] : []),
    ],
  ]);
  const more = waits.length > MAX_WAITS ? ` ${waits.length - MAX_WAITS} shorter waits are left out.` : "";
  const basis = `These are estimates, from looks at the threads during the run. "All asleep" is the part in which no thread ran.${more}`;
  return {
    title,
    blocks: [
      { kind: "table", columns, rows },
      note(basis),
      ...(gap === "denied" ? [note(MORE_PRIVILEGE)] : []),
    ],
  };
}

export function gapProblems({ gap }: Waiting): Problem[] {
  const unwatched =
    'Only a recording that "asmheat record" made and fetched itself tells where its threads slept.';
  return gap ? [{ code: `waits-${gap}`, message: gap === "denied" ? MORE_PRIVILEGE : unwatched }] : [];
}

/** "sleeping in `usleep`". Code is marked with backticks. */
export function waitText({ kind, call, routine }: Pick<Wait, "kind" | "call" | "routine">): string {
  const name = routine ?? call;
  return name
    ? `${WAITS_FOR[kind]} in ${name.includes(" ") && !routine ? name : `\`${name}\``}`
    : WAITS_FOR[kind];
}

function threadText({ name, tid }: ThreadName): string {
  return `${name} (${tid})`;
}
