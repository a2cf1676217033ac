// Where the store keeps what a run leaves outside its recording. No part of a recorded path reaches a file's name.

import type { RecordedModule } from "../../perf/modules";
import type { BinaryStore } from "../binaries/store";

/** Whether the recorder saw that a file was written by the process that ran, could not tell, or saw that it was not. */
type Provenance = "confirmed" | "unconfirmed" | "stale";

export class KeptFiles {
  /** The files that were found elsewhere, by the path that each would have in the store. A run takes them along. */
  readonly borrowed = new Map<string, string>();
  /** Every path that was given out. Those that exist are what the recording needs of the store. */
  readonly asked = new Set<string>();

  constructor(
    private readonly store: BinaryStore,
    private readonly fingerprint: () => string,
  ) {}

  /** A perf map or jitdump. For a stale one, there is only an empty file. */
  jitFile(path: string, pid: number, provenance: Provenance): string {
    return this.pathOf(`${provenance} ${pid} ${path}`, this.fingerprint());
  }

  get vdso(): string {
    return this.pathOf("vdso", this.fingerprint());
  }

  /** One copy serves all recordings of a boot. Undefined if the recording does not say which that was. */
  kallsyms({ buildId, placement }: RecordedModule): string | undefined {
    return buildId && placement?.offset
      ? this.pathOf("kallsyms", `${buildId} ${placement.offset}`)
      : undefined;
  }

  private pathOf(what: string, whose: string): string {
    const file = this.store.pathOf({ path: what, firstMapped: whose });
    this.asked.add(file);
    return file;
  }
}
