// Code that is in no file of its own: JIT compilers' output, the kernel and the vDSO. The way in to this folder.

import os from "node:os";
import { lazy } from "../../../base/collections";
import type { Problem } from "../../../base/problem";
import { isSameBuild } from "../../binary/buildId";
import { ABSENT } from "../../perf/attribute";
import { fingerprintOf } from "../../perf/fingerprint";
import { KERNEL_PATH, type RecordedModule, VDSO_PATH } from "../../perf/modules";
import type { FirstPass, Recording } from "../../perf/recording";
import { readRewriteNote } from "../../perf/rewrite/note";
import type { BinaryLocator } from "../binaries/locator";
import { BinaryStore } from "../binaries/store";
import { JitFileFinder } from "./jit/finder";
import { JitCode } from "./jit/jitCode";
import { leastDurationMs } from "./jit/processes";
import { KeptFiles } from "./kept";
import { KernelCode } from "./kernel/kernelCode";
import { kernelBuildId } from "./kernel/thisMachine";
import { openVdso } from "./kernel/vdso";
import type { Opened } from "./namedCode";

/** `offsets` are those that have samples. */
export type RuntimeOpener = (
  module: RecordedModule,
  offsets: number[],
  report: (problem: Problem) => void,
) => Opened;

const CLOCK_MONOTONIC = 1;

export class RuntimeCode {
  readonly jit: JitCode;
  readonly kept: KeptFiles;
  private readonly kernelRelease?: string;
  private readonly hostName?: string;

  /** `folders` are those that the user supplied. */
  constructor(
    { file, metadata, sideband }: FirstPass,
    folders: string[],
    private readonly store = new BinaryStore(),
  ) {
    // A recording that we rewrote still goes by the fingerprint that its files were kept under.
    const inherited = readRewriteNote(file)?.fingerprint;
    const fingerprint = inherited === undefined ? fingerprintOf(file) : (): string => inherited;
    const { hostName, attributes } = metadata;
    const origin = {
      path: file.path,
      stats: file.stats,
      hostName,
      leastDurationMs: leastDurationMs(sideband),
    };
    const isMonotonic =
      attributes.every(({ clockId }) => clockId === CLOCK_MONOTONIC) &&
      attributes.some(({ sample }) => sample.time !== ABSENT);
    this.kept = new KeptFiles(this.store, fingerprint);
    this.jit = new JitCode(sideband, new JitFileFinder(origin, folders, this.kept), isMonotonic, fingerprint);
    this.kernelRelease = metadata.kernelRelease;
    this.hostName = hostName;
  }

  opener({ modules, stacks }: Recording, locator: BinaryLocator): RuntimeOpener {
    const { store, kept } = this;
    const kernel = modules.find(({ path }) => path === KERNEL_PATH);
    const kernelCode = lazy(() => new KernelCode(kernel, this.kernelRelease, locator, kept));
    const isThisKernel = (): boolean =>
      kernel?.buildId
        ? isSameBuild(kernelBuildId(), kernel.buildId)
        : (this.kernelRelease === os.release() && this.hostName === os.hostname()) ||
          kernelCode().seemsThisBoot;
    return (module, sampled, report) => {
      const offsets = sampled.concat(stacks?.offsetsByModule().get(module.index) ?? []);
      // A search by name visits every module, and without samples these have nothing to offer it.
      if (offsets.length === 0) return {};
      if (module.kind === "kernel") return kernelCode().open(module, offsets, report);
      if (module.path === VDSO_PATH) return openVdso(module, { isThisKernel, locator, store, kept }, report);
      return module.kind === "special" ? {} : this.jit.open(module, offsets, report);
    };
  }
}
