// The two loops that meet every sample and every SPE record are C, compiled to WebAssembly. In JavaScript they take
// about twice as long, which for a large recording is most of the wait. A loop counts only what is like something that a
// reader has accepted, and leaves all else to that reader. test/perf/repeats.test.ts holds the two ways against each other.

import { readFileSync } from "node:fs";
import { lazy } from "../../../base/collections";
import { unlessUnreadable } from "../../../base/inputFile";
import { CHUNK_SPACE } from "../chunks";

interface Shared {
  memory: WebAssembly.Memory;
  inputStart(): number;
  inputSize(): number;
}

const compiled = (file: () => string): (() => object) =>
  lazy(() => new WebAssembly.Module(readFileSync(file())));

const MODULES = {
  samples: compiled(() => require.resolve("./samples.wasm")),
  spe: compiled(() => require.resolve("./spe.wasm")),
};

/** V8 reserves 10 GiB of addresses for each loop. Under `ulimit -v` the disassembler may need those, so the readers do without. */
const hasRoomForLoops = lazy(
  () =>
    !/^Max address space +\d/m.test(unlessUnreadable(() => readFileSync("/proc/self/limits", "utf8")) ?? ""),
);

/** Less than this is read sooner than a loop is set up. */
const LEAST_BYTES = 2 ** 14;

export function suitsLoops(data: { size: number }): boolean {
  return data.size >= LEAST_BYTES && hasRoomForLoops();
}

export function preloadLoops(): void {
  for (const compile of Object.values(MODULES)) compile();
}

export const TOO_LARGE = -1;

/** One loop, with tables of its own. Its memory never grows. */
export class Loop<Exports> {
  readonly exports: Exports;
  /** What is read into this needs no copying. */
  readonly buffer: Buffer;
  private readonly copy: Buffer;
  private copied?: DataView;

  constructor(name: keyof typeof MODULES, host: Record<string, (...values: number[]) => void>) {
    const exports = new WebAssembly.Instance(MODULES[name](), { host }).exports as Exports & Shared;
    const input = Buffer.from(exports.memory.buffer, exports.inputStart(), exports.inputSize());
    this.exports = exports;
    this.buffer = input.subarray(0, CHUNK_SPACE);
    this.copy = input.subarray(CHUNK_SPACE);
  }

  /** Where the loop finds the bytes of a view. Those from elsewhere, such as unpacked ones, are copied in once. */
  addressOf(view: DataView): number {
    const { copy } = this;
    if (view.buffer === copy.buffer) return view.byteOffset;
    if (view.byteLength > copy.length) return TOO_LARGE;
    if (view !== this.copied) copy.set(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
    this.copied = view;
    return copy.byteOffset;
  }
}
