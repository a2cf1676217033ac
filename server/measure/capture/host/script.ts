// A shell script that is running on a host.
//
// A login profile may print before it, and ssh's exit status cannot tell a failed script from a lost link.
// So the script marks where its output starts, and reports through marks of its own, such as its status.

import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { randomBytes } from "node:crypto";
import type { Writable } from "node:stream";

import { within } from "../../../base/task";
import { ERROR_TAIL_LENGTH } from "../process";

/** A piece of the script's stdout, or a report that it made with `report NAME VALUE`. */
type ScriptEvent = Buffer | { name: string; value: string };

const NEWLINE = 0x0a;
/** stderr travels apart from stdout, and its last words may come a little later. */
const DRAIN_MS = 500;

export class Script {
  /** The end of what was written to stderr, by the script or, before it started, by ssh or sudo. */
  errors = "";
  hasStarted = false;
  onErrors?: (text: string) => void;
  /** Its exit status, once `events` has ended. */
  status = NaN;

  private readonly mark = `@asmheat-${randomBytes(8).toString("hex")}@`;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly closed: Promise<unknown>;
  private hasStartedErrors = false;

  /** `explainLoss` gives the error for a script that never started, or never finished. */
  constructor(
    body: string,
    spawn: (script: string) => ChildProcessWithoutNullStreams,
    private readonly explainLoss: (script: Script, spawnError?: Error) => Error,
  ) {
    const report = `report() { printf '%s%s %s\\n' ${this.mark} "$1" "$2"; }`;
    this.child = spawn(
      `${report}; report start; printf %s ${this.mark} >&2\n(\n${body}\n)\nreport status $?`,
    );
    this.closed = new Promise((resolve) => this.child.on("close", resolve).on("error", resolve));
    this.child.stdin.on("error", () => undefined); // `events` reports the loss.
    this.child.stderr.setEncoding("utf8").on("data", (text: string) => this.readErrors(text));
  }

  get stdin(): Writable {
    return this.child.stdin;
  }

  /** Ends when the script does. Throws if the link was lost first, or `signal` was raised. */
  async *events(signal?: AbortSignal): AsyncGenerator<ScriptEvent> {
    const abandon = (): void => this.close();
    signal?.addEventListener("abort", abandon);
    try {
      signal?.throwIfAborted();
      for await (const event of splitAtMarks(this.output(), Buffer.from(this.mark))) {
        if (Buffer.isBuffer(event) || (event.name !== "start" && event.name !== "status")) {
          if (this.hasStarted) yield event;
        } else if (event.name === "start") {
          this.hasStarted = true;
        } else {
          this.status = Number(event.value);
          break;
        }
      }
      this.child.stdin.end();
      const ending = await within(DRAIN_MS, this.closed);
      if (!Number.isNaN(this.status)) return;
      signal?.throwIfAborted();
      throw this.explainLoss(this, ending instanceof Error ? ending : undefined);
    } finally {
      signal?.removeEventListener("abort", abandon);
      this.close();
    }
  }

  private async *output(): AsyncGenerator<Buffer> {
    try {
      yield* this.child.stdout.iterator({ destroyOnReturn: false });
    } catch {
      // Closing it ourselves ends the stream with an error. The missing status tells the rest.
    }
  }

  /** Closing stdin is what tells a supervised script to clean up, so that comes first. */
  private close(): void {
    for (const stream of [this.child.stdin, this.child.stdout, this.child.stderr]) stream.destroy();
    this.child.kill();
    this.child.unref();
  }

  private readErrors(text: string): void {
    let fresh = text;
    if (!this.hasStartedErrors) {
      const seen = this.errors + text;
      this.hasStartedErrors = seen.includes(this.mark);
      [this.errors, fresh] = [
        "",
        this.hasStartedErrors ? seen.slice(seen.indexOf(this.mark) + this.mark.length) : seen,
      ];
    }
    this.errors = (this.errors + fresh).slice(-ERROR_TAIL_LENGTH);
    if (this.hasStartedErrors && fresh) this.onErrors?.(fresh);
  }
}

/** A mark may fall anywhere in the stream, also across two chunks. */
export async function* splitAtMarks(
  chunks: AsyncIterable<Buffer>,
  mark: Buffer,
): AsyncGenerator<ScriptEvent> {
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    held = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    for (;;) {
      const found = held.indexOf(mark);
      const start = found >= 0 ? found : held.length - unfinishedMarkLength(held, mark);
      if (start > 0) yield held.subarray(0, start);
      held = held.subarray(start);
      const end = found >= 0 ? held.indexOf(NEWLINE) : -1;
      if (end < 0) break;
      const [name, ...words] = held.toString("utf8", mark.length, end).split(" ");
      yield { name, value: words.join(" ") };
      held = held.subarray(end + 1);
    }
  }
}

function unfinishedMarkLength(bytes: Buffer, mark: Buffer): number {
  let length = Math.min(mark.length - 1, bytes.length);
  while (length > 0 && !bytes.subarray(-length).equals(mark.subarray(0, length))) length--;
  return length;
}
