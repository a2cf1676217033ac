// Asks the user's debuginfod servers for files. A server may be dead, slow or wrong, and none of that may hold us up for long.

import fs from "node:fs";
import path from "node:path";
import { causeOf, isSystemError } from "../../../base/errors";
import type { Problem } from "../../../base/problem";
import type { Task } from "../../../base/task";
import { formatSize } from "../../../base/text";
import { fillWhole } from "../../../base/wholeFile";
import type { Settings } from "./settings";

interface Request {
  buildId: string;
  /** The rest of the URL: `debuginfo`, `executable` or `source/…`. */
  resource: string;
  /** What messages call the file. */
  title: string;
  /** Nothing is left there unless the whole file arrived, and was right. */
  destination: string;
  maxBytes?: number;
  isRight?: (file: string) => boolean;
}

/** A server that sends less than this within the timeout has stalled. elfutils has the same rule. */
const PROGRESS_BYTES = 100 * 1024;
const MAX_TIMER_MS = 2 ** 31 - 1;
const NOT_FOUND = 404;

/** A fault in one answer. The server is still asked for other files. */
class BadAnswer extends Error {}

export class DebuginfodClient {
  readonly problems: Problem[] = [];
  private readonly servers: Set<string>;

  constructor(
    private readonly settings: Settings,
    private readonly task: Task,
  ) {
    this.servers = new Set(settings.servers);
  }

  /** Tries each server in turn. That none has the file is no problem: most builds are not public. */
  async fetch(request: Request): Promise<boolean> {
    for (const server of this.servers) {
      if (this.task.signal?.aborted) break;
      try {
        if (await this.download(server, request)) return true;
      } catch (error) {
        if (!(error instanceof BadAnswer)) this.servers.delete(server);
        this.problems.push(this.problemOf(server, request, error));
      }
    }
    return false;
  }

  private async download(server: string, request: Request): Promise<boolean> {
    const watchdog = new Watchdog(this.settings);
    const signal = AbortSignal.any([watchdog.signal, ...(this.task.signal ? [this.task.signal] : [])]);
    try {
      this.task.report?.(`Asking ${nameOf(server)} for ${request.title}`);
      const response = await fetch(urlOf(server, request), { signal });
      if (response.status === NOT_FOUND) return false;
      if (!response.ok) throw new Error(`it answered with HTTP status ${response.status}`);
      await fs.promises.mkdir(path.dirname(request.destination), { recursive: true, mode: 0o700 });
      await fillWhole(request.destination, (file) => this.save(response, request, file, watchdog));
      return true;
    } finally {
      watchdog.stop();
    }
  }

  private async save(
    { headers, body }: Response,
    request: Request,
    file: string,
    watchdog: Watchdog,
  ): Promise<void> {
    const maxBytes = Math.min(this.settings.maxBytes, request.maxBytes ?? Infinity);
    const tooLarge = new BadAnswer(`it is over the limit of ${formatSize(maxBytes)}`);
    const size = Number(headers.get("x-debuginfod-size") ?? headers.get("content-length"));
    if (size > maxBytes) throw tooLarge;
    const output = await fs.promises.open(file, "w");
    let received = 0;
    try {
      for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
        received += chunk.length;
        if (received > maxBytes) throw tooLarge;
        watchdog.noteProgress(received);
        this.task.report?.(`Fetching ${request.title}`, received <= size ? received / size : undefined);
        await output.writeFile(chunk);
      }
    } finally {
      await output.close();
    }
    if (received < size) throw new BadAnswer("it arrived cut short");
    if (request.isRight?.(file) === false)
      throw new BadAnswer("it sent something else, which was thrown away");
  }

  private problemOf(server: string, { title }: Request, error: unknown): Problem {
    if (this.task.signal?.aborted)
      return { code: "debuginfod-stopped", message: `Fetching ${title} was stopped.` };
    // `fetch` wraps what went wrong on the network.
    const cause = causeOf(error instanceof TypeError && error.cause ? error.cause : error);
    const fix = isSystemError(error)
      ? "Make room in the cache, or set XDG_CACHE_HOME."
      : "Check DEBUGINFOD_URLS.";
    return {
      code: "debuginfod-failed",
      message: `Cannot fetch ${title} from ${nameOf(server)}: ${cause}. ${fix}`,
    };
  }
}

/** Aborts a transfer that stalls or takes too long. */
class Watchdog {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private readonly stall: NodeJS.Timeout;
  private readonly total: NodeJS.Timeout;
  private nextMark = PROGRESS_BYTES;

  constructor({ stallSeconds, maxSeconds }: Settings) {
    this.stall = this.abortAfter(
      stallSeconds,
      `it sent next to nothing for ${stallSeconds} s (DEBUGINFOD_TIMEOUT)`,
    );
    this.total = this.abortAfter(maxSeconds, `it took over ${maxSeconds} s (DEBUGINFOD_MAXTIME)`);
  }

  noteProgress(received: number): void {
    if (received < this.nextMark) return;
    this.nextMark = received + PROGRESS_BYTES;
    this.stall.refresh();
  }

  /** Also drops what is left of the answer. */
  stop(): void {
    clearTimeout(this.stall);
    clearTimeout(this.total);
    this.controller.abort();
  }

  private abortAfter(seconds: number, reason: string): NodeJS.Timeout {
    return setTimeout(() => this.controller.abort(new Error(reason)), Math.min(seconds * 1000, MAX_TIMER_MS));
  }
}

function urlOf(server: string, { buildId, resource }: Request): URL {
  const url = URL.canParse(server) ? new URL(server) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new Error("only http and https URLs with no user name are supported");
  url.pathname = `${url.pathname.replace(/\/$/, "")}/buildid/${buildId}/${resource}`;
  return url;
}

/** Without a password, or a token in the query. */
function nameOf(server: string): string {
  return server.replace(/\/\/[^/]*@/, "//").replace(/\?.*/, "");
}
