import os from "node:os";
import path from "node:path";

export function cacheFolder(): string {
  const base = process.env.XDG_CACHE_HOME;
  return path.join(base && path.isAbsolute(base) ? base : path.join(os.homedir(), ".cache"), "asmheat");
}
