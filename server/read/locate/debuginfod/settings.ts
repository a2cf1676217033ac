// The environment variables that debuginfod clients share, and the cache that gdb and elfutils fill.

import os from "node:os";
import path from "node:path";
import { cacheFolder } from "../../../base/cacheFolder";

export interface Settings {
  /** None unless the user has named some. */
  servers: string[];
  /** How long a server may take over each 100 KiB. */
  stallSeconds: number;
  /** How long it may take over a whole file. */
  maxSeconds: number;
  maxBytes: number;
}

/** elfutils waits 90 s, which is too long to hold up a profile that is of use without the file. */
const DEFAULT_STALL_SECONDS = 15;
const DEFAULT_MAX_BYTES = 2 * 2 ** 30;

export function readSettings(env = process.env): Settings {
  return {
    // Fedora puts signature policies, such as `ima:enforcing`, among the URLs.
    servers: (env.DEBUGINFOD_URLS ?? "")
      .split(/\s+/)
      .filter((word) => word !== "" && !word.startsWith("ima:")),
    stallSeconds: limitOf(env.DEBUGINFOD_TIMEOUT, DEFAULT_STALL_SECONDS),
    maxSeconds: limitOf(env.DEBUGINFOD_MAXTIME, Infinity),
    maxBytes: limitOf(env.DEBUGINFOD_MAXSIZE, DEFAULT_MAX_BYTES),
  };
}

/** Where another client would have put a build's file. We only read there. */
export function clientCachePaths(buildId: string, kind: "debuginfo" | "executable"): string[] {
  const chosen = process.env.DEBUGINFOD_CACHE_PATH;
  const usual = [
    path.join(os.homedir(), ".debuginfod_client_cache"),
    path.join(cacheFolder(), "../debuginfod_client"),
  ];
  return (chosen ? [chosen] : usual).map((folder) => path.join(folder, buildId, kind));
}

/** Zero or less lifts the limit. */
function limitOf(text: string | undefined, fallback: number): number {
  const value = Number.parseFloat(text ?? "");
  if (Number.isNaN(value)) return fallback;
  return value > 0 ? value : Infinity;
}
