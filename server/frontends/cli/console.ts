// The terminal around a command: colour, progress and notes. Only results go to stdout.

import picocolors from "picocolors";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { printable } from "../../base/text";
import type { Section } from "../../report/page/model";
import { renderText } from "../../report/page/text";
import type { Colors } from "../../report/terminal";

/** Quick work shows no progress at all. */
const QUIET_MS = 300;
const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";
const MAX_NOTES = 8;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const isForced = FORCE_COLOR !== undefined && FORCE_COLOR !== "0";
  return picocolors.createColors(!NO_COLOR && (isForced || (stream.isTTY === true && TERM !== "dumb")));
}

/** One line of progress on stderr, redrawn in place, and only on a terminal. */
export class ProgressLine {
  private nextDrawMs = Date.now() + QUIET_MS;
  private isShown = false;
  private isMidLine = false;

  readonly report = (message: string, fraction?: number): void => {
    if (!process.stderr.isTTY || this.isMidLine || Date.now() < this.nextDrawMs) return;
    this.nextDrawMs = Date.now() + REDRAW_MS;
    const text = fraction === undefined ? message : `${message}: ${Math.floor(fraction * 100)}%`;
    process.stderr.write(CLEAR_LINE + text.slice(0, (process.stderr.columns || Infinity) - 1));
    this.isShown = true;
  };

  /** Passes on a program's output without mixing it with the progress. `stdout` takes the place of its own. */
  relayTo(stdout: NodeJS.WriteStream): (text: string, stream: string) => void {
    return (text, stream) => {
      if (!text) return;
      this.clear();
      (stream === "stdout" ? stdout : process.stderr).write(text);
      this.isMidLine = !text.endsWith("\n");
    };
  }

  clear(): void {
    if (this.isShown) process.stderr.write(CLEAR_LINE);
    this.isShown = false;
  }
}

export async function withProgress<T>(work: (task: Task, progress: ProgressLine) => Promise<T>): Promise<T> {
  const progress = new ProgressLine();
  try {
    return await work({ report: progress.report }, progress);
  } finally {
    progress.clear();
  }
}

/** The first Ctrl-C raises the task's signal, so that the work ends in good order. A second one gives up at once. */
export async function stoppably<T>(work: (task: Task, progress: ProgressLine) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  const interrupt = (): void =>
    stop.signal.aborted ? process.exit(1) : stop.abort(new UserError("Stopped."));
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
  try {
    return await withProgress((task, progress) => work({ ...task, signal: stop.signal }, progress));
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  }
}

export function printPage(sections: Section[], title = ""): void {
  process.stdout.write(renderText({ title, sections }, colorsFor(process.stdout)));
}

export function printProblems(problems: Problem[]): void {
  const { yellow } = colorsFor(process.stderr);
  const notes = problems.slice(0, MAX_NOTES).map(({ message }) => printable(message));
  if (problems.length > MAX_NOTES) notes.push(`${problems.length - MAX_NOTES} more; --json lists them all.`);
  const print = (): void => notes.forEach((note) => process.stderr.write(`${yellow("note:")} ${note}\n`));
  // With `2>&1 | less`, they would land in the middle of a result that the pipe has not yet taken.
  if (process.stdout.writableLength > 0) process.stdout.write("", print);
  else print();
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}
