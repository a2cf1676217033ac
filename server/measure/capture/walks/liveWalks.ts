// Looks at a program now and then while perf records it, to walk the loops that have no counter. docs/methods.md has the method.

import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { SearchPaths } from "../../../api/opening";
import { unlessRefused } from "../../../base/errors";
import { unlessUnreadable } from "../../../base/inputFile";
import { partialPathIn } from "../../../base/wholeFile";
import type { Host } from "../host/host";
import { quote } from "../host/shell";
import { lookAt } from "./look";
import type { WalkedLoop } from "./walkedTrips";

/** The looks grow rarer as the run goes on, since each reads all of the recording. */
const PAUSE = { firstMs: 250, shareOfRun: 0.5, shareAfterRefusal: 0.1 };
const MAX_RECORDING_BYTES = 2 ** 28;
/** perf writes its buffers out within this time of being woken. */
const FLUSH_MS = 25;

export class LiveWalks {
  readonly walks: WalkedLoop[] = [];
  private readonly end = new AbortController();

  /** Undefined where no pipe can be made. */
  static async open(host: Host, paths: SearchPaths): Promise<LiveWalks | undefined> {
    const pipe = partialPathIn("/dev/shm");
    await host.ask(`mkfifo -m 600 ${quote(pipe)} 2>/dev/null || :`);
    const descriptor = unlessUnreadable(() =>
      fs.openSync(pipe, fs.constants.O_RDWR | fs.constants.O_NONBLOCK),
    );
    return descriptor === undefined ? undefined : new LiveWalks(pipe, descriptor, paths);
  }

  private constructor(
    private readonly pipe: string,
    private readonly descriptor: number,
    private readonly paths: SearchPaths,
  ) {}

  /** perf holds samples back until its buffers are half full, unless it is woken through this pipe. */
  get perfArguments(): string[] {
    return [`--control=fifo:${this.pipe}`];
  }

  /** The recording must not be lost for what only adds to it, so a look that fails just ends the looks. */
  follow(file: string): void {
    this.lookOften(file).catch(() => undefined);
  }

  close(): void {
    this.end.abort();
    fs.closeSync(this.descriptor);
    fs.rmSync(this.pipe, { force: true });
  }

  private async lookOften(file: string): Promise<void> {
    const { signal } = this.end;
    const startedMs = performance.now();
    for (let [since, pauseMs] = [-1, PAUSE.firstMs]; sizeOf(file) < MAX_RECORDING_BYTES;) {
      await sleep(pauseMs, undefined, { signal });
      const lookMs = performance.now();
      fs.writeSync(this.descriptor, "ping\n");
      await sleep(FLUSH_MS, undefined, { signal });
      if (sizeOf(file) === 0) continue;
      // perf has opened the pipe by now, and nothing is left behind if we are killed.
      fs.rmSync(this.pipe, { force: true });
      // A recording that grows while it is read is refused, and the next look comes sooner.
      const look = await unlessRefused(() => lookAt(file, this.paths, since, signal));
      if (look?.isCrowded) return;
      this.walks.push(...(look?.walks ?? []));
      since = look?.until ?? since;
      pauseMs = (look ? PAUSE.shareOfRun : PAUSE.shareAfterRefusal) * (lookMs - startedMs);
    }
  }
}

function sizeOf(file: string): number {
  return fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}
