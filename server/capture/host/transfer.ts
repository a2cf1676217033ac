// Moves files to and from a host with nothing but `cat`. ssh compresses them on the way.

import fs from "node:fs";
import { pipeline } from "node:stream/promises";
import { UserError } from "../../support/errors";
import { encodeName } from "../../support/rawNames";
import type { Task } from "../../support/task";
import { baseName, formatSize } from "../../support/text";
import type { Host } from "./host";
import { quote } from "./shell";

export interface Download {
  from: string;
  /** A local path. Nothing is left there unless the whole file arrived. */
  to: string;
  /** Leaves the file where it is unless it has more bytes than this. */
  largerThan?: number;
  /** Another file on the host. The result tells whether this one was changed after it. */
  compareWith?: string;
}

/** Fetches those of `files` that exist, are readable and fit `maxBytes`, in one go. Returns the ones that came. */
export async function download<T extends Download>(
  host: Host,
  files: T[],
  task: Task,
  maxBytes = Number.MAX_SAFE_INTEGER,
): Promise<(T & { isNewer: boolean })[]> {
  if (files.length === 0) return [];
  // The names go through stdin, because a command line has little room on Windows.
  const script = host.start(`
while read -r least && IFS= read -r file && IFS= read -r other; do
  if [ -f "$file" ] && [ -r "$file" ] && set -- $(LC_ALL=C ls -lnLd -- "$file") &&
    [ "$5" -gt "$least" ] && [ "$5" -le ${maxBytes} ]; then
    report size "$5"
    cat < "$file" && report whole "$([ -e "$other" ] && [ "$file" -nt "$other" ] && echo newer)"
  fi
  report next
done`);
  const requests = files.flatMap(({ from, largerThan = -1, compareWith = "" }) => [
    String(largerThan),
    from,
    compareWith,
  ]);
  script.stdin.end(encodeName(requests.map((line) => `${line.includes("\n") ? "" : line}\n`).join("")));
  const arrived: (T & { isNewer: boolean })[] = [];
  let index = 0;
  let incoming: IncomingFile | undefined;
  try {
    for await (const event of script.events(task.signal)) {
      if (Buffer.isBuffer(event)) incoming?.write(event);
      else if (event.name === "size") incoming = new IncomingFile(files[index], Number(event.value), task);
      else if (event.name === "whole" && incoming?.finish())
        arrived.push({ ...files[index], isNewer: event.value === "newer" });
      else if (event.name === "next") {
        incoming?.discard();
        [incoming, index] = [undefined, index + 1];
      }
    }
  } finally {
    incoming?.discard();
  }
  return arrived;
}

export async function upload(host: Host, from: string, to: string, task: Task): Promise<void> {
  const { size } = await fs.promises.stat(from);
  const script = host.start(
    `cat > ${quote(to)} && chmod 700 ${quote(to)} && [ $(wc -c < ${quote(to)}) -eq ${size} ]`,
  );
  const source = fs.createReadStream(from);
  const sending = pipeline(source, script.stdin).catch(() => undefined); // The script's status tells.
  source.on("data", () =>
    task.report?.(`Uploading ${baseName(from)} (${formatSize(size)})`, source.bytesRead / size),
  );
  for await (const event of script.events(task.signal)) void event;
  await sending;
  if (script.status !== 0)
    throw new UserError(
      `Cannot upload ${from} to ${host.name}: ${script.errors.trim() || "it arrived cut short"}.`,
    );
}

class IncomingFile {
  private readonly partial: string;
  private readonly descriptor: number;
  private received = 0;

  constructor(
    private readonly file: Download,
    private readonly size: number,
    private readonly task: Task,
  ) {
    this.partial = `${file.to}.${process.pid}.part`;
    this.descriptor = fs.openSync(this.partial, "w", 0o600);
  }

  write(bytes: Buffer): void {
    fs.writeFileSync(this.descriptor, bytes);
    this.received += bytes.length;
    this.task.report?.(
      `Fetching ${baseName(this.file.from)} (${formatSize(this.size)})`,
      this.received / this.size,
    );
  }

  /** False if the file changed while it was sent. */
  finish(): boolean {
    if (this.received === this.size) fs.renameSync(this.partial, this.file.to);
    return this.received === this.size;
  }

  discard(): void {
    fs.closeSync(this.descriptor);
    fs.rmSync(this.partial, { force: true });
  }
}
