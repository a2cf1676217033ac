// Keeps the files of a container within reach after its processes have ended. A shell on the host stays in its root folder,
// and holds its mounts open, until the binaries and sources have been fetched. It needs no more rights than perf did.

import type { Host } from "./host/host";

/** A process may change its root after it has left the host's mounts, so each program that it becomes is held anew. */
const MAX_HOLDS = 12;

export class ContainerRoots {
  private readonly holds = new Map<string, Promise<string | undefined>>();
  private readonly end = new AbortController();

  constructor(private readonly host: Host) {}

  /** `name` is that of the program which the process runs now. */
  hold(pid: number, name: string): void {
    const key = `${pid} ${name}`;
    if (!this.holds.has(key) && this.holds.size < MAX_HOLDS && !this.end.signal.aborted)
      this.holds.set(key, this.start(pid));
  }

  /** Paths on the host, the latest first. */
  async paths(): Promise<string[]> {
    return (await Promise.all(this.holds.values())).flatMap((root) => root ?? []).reverse();
  }

  release(): void {
    this.end.abort();
  }

  /** A process that has ended meanwhile gives no root, and a lost link is reported by the recording. */
  private start(pid: number): Promise<string | undefined> {
    const script = this.host.start(`exec 8< /proc/${pid}/ns/mnt && cd /proc/${pid}/root || exit
read -r self rest < /proc/self/stat
report root /proc/$self/cwd
read -r never`);
    return new Promise((resolve) => {
      const follow = async (): Promise<void> => {
        for await (const event of script.events(this.end.signal))
          if (!Buffer.isBuffer(event)) resolve(event.value);
      };
      void follow()
        .catch(() => undefined)
        .then(() => resolve(undefined));
    });
  }
}
