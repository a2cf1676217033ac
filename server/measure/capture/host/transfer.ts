// Moves files to and from a host with `cat`. ssh compresses them on the way.

import fs from "node:fs";
import { pipeline } from "node:stream/promises";
import { UserError } from "../../../base/errors";
import { encodeName } from "../../../base/rawNames";
import type { Task } from "../../../base/task";
import { baseName, formatSize } from "../../../base/text";
import { PartialFile } from "../../../base/wholeFile";
import type { Host } from "./host";
import { quote } from "./shell";

interface Download {
  from: string;
  /** A local path. Nothing is left there unless the whole file arrived. */
  to: string;
  /** Another file on the host. The result tells whether this one was changed after it, or before. */
  compareWith?: string;
}

type Downloaded<T> = T & { isNewer: boolean; isOlder: boolean };

export interface HostFile {
  path: string;
  size: number;
  /** How long ago it was written, by the host's own clock. */
  ageMs?: number;
  /** Its SHA-256, if the host has `sha256sum`. */
  digest?: string;
}

/** Describes those of `paths` that are readable ELF files. */
export async function describeFiles(host: Host, paths: string[], task: Task): Promise<Map<string, HostFile>> {
  const files = new Map<string, HostFile>();
  const unique = [...new Set(paths)];
  if (unique.length === 0) return files;
  const script = host.start(`
while IFS= read -r file; do
  if [ -f "$file" ] && [ "$(dd bs=1 skip=1 count=3 < "$file")" = ELF ] && set -- $(LC_ALL=C ls -lnLd -- "$file"); then
    written=$(date -r "$file" +%s) && age=$(($(date +%s) - written)) || age=unknown
    report file "$5 $age $(sha256sum < "$file")"
  else
    report file ""
  fi 2>/dev/null
done`);
  script.stdin.end(linesOf(unique));
  let index = 0;
  for await (const event of script.events(task.signal)) {
    if (Buffer.isBuffer(event)) continue;
    const path = unique[index++];
    const [size, age, digest] = event.value.split(" ");
    const ageMs = age === "unknown" ? undefined : Number(age) * 1000;
    if (size)
      files.set(path, {
        path,
        size: Number(size),
        ageMs,
        digest: /^[0-9a-f]{64}$/.test(digest) ? digest : undefined,
      });
  }
  return files;
}

/** Names go through stdin, because a command line has little room on Windows. */
function linesOf(names: string[]): Buffer {
  return encodeName(names.map((name) => `${name.includes("\n") ? "" : name}\n`).join(""));
}

/** Fetches those of `files` that exist, are readable and fit `maxBytes`, in one go. Returns the ones that came. */
export async function download<T extends Download>(
  host: Host,
  files: T[],
  task: Task,
  maxBytes = Number.MAX_SAFE_INTEGER,
): Promise<Downloaded<T>[]> {
  if (files.length === 0) return [];
  const script = host.start(`
order() { [ -e "$2" ] || return; [ "$1" -nt "$2" ] && echo newer; [ "$1" -ot "$2" ] && echo older; }
while IFS= read -r file && IFS= read -r other; do
  if [ -f "$file" ] && [ -r "$file" ] && set -- $(LC_ALL=C ls -lnLd -- "$file") && [ "$5" -le ${maxBytes} ]; then
    report size "$5"
    cat < "$file" && report whole "$(order "$file" "$other")"
  fi
  report next
done`);
  script.stdin.end(linesOf(files.flatMap(({ from, compareWith = "" }) => [from, compareWith])));
  const arrived: Downloaded<T>[] = [];
  let index = 0;
  let incoming: IncomingFile | undefined;
  try {
    for await (const event of script.events(task.signal)) {
      if (Buffer.isBuffer(event)) incoming?.write(event);
      else if (event.name === "size") incoming = new IncomingFile(files[index], Number(event.value), task);
      else if (event.name === "whole" && incoming?.finish())
        arrived.push({ ...files[index], isNewer: event.value === "newer", isOlder: event.value === "older" });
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
  private readonly partial: PartialFile;
  private readonly descriptor: number;
  private received = 0;

  constructor(
    private readonly file: Download,
    private readonly size: number,
    private readonly task: Task,
  ) {
    this.partial = new PartialFile(file.to);
    this.descriptor = fs.openSync(this.partial.path, "w");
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
    if (this.received === this.size) this.partial.commit();
    return this.received === this.size;
  }

  discard(): void {
    fs.closeSync(this.descriptor);
    this.partial.discard();
  }
}
