// Reads the lines that `asmheat-caliper.h` prints, from among a program's other output.

import * as v from "valibot";
import { UserError } from "../../base/errors";

const MARK = 'asmheat-caliper {"format":';
const FORMAT = 1;
/** The header's own lines are shorter. */
const MAX_LINE_LENGTH = 4096;
const MAX_READINGS = 100_000;

const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
const ReadingSchema = v.object({
  format: v.literal(FORMAT),
  name: v.string(),
  unit: v.picklist(["cycles", "ns"]),
  min: amount,
  median: amount,
  p90: amount,
  bias: amount,
  clock: v.picklist(["user", "kernel", "pmu", "timer"]),
  whyTimer: v.optional(v.picklist(["denied", "no-counter", "interrupted"])),
  hertz: v.optional(amount),
  items: amount,
  samples: amount,
  repeats: amount,
  file: v.string(),
  line: amount,
  architecture: v.picklist(["x86-64", "aarch64"]),
  vendor: v.optional(v.string()),
  /** The MIDR, or what CPUID's first leaf gives in eax. */
  cpu: amount,
});
export type Reading = v.InferOutput<typeof ReadingSchema>;

/** Takes one stream of text, in pieces that may end anywhere. */
export class ReadingFinder {
  private readonly readings: Reading[] = [];
  private unfinished = "";
  private lineNumber = 0;
  private failure?: UserError;

  /** `source` is what a message calls the text. `pass` hears what is left of it. */
  constructor(
    private readonly source: string,
    private readonly pass?: (text: string) => void,
  ) {}

  add(text: string): void {
    const lines = (this.unfinished + text).split("\n");
    const last = lines.pop() ?? "";
    const passed = lines.map((line) => this.without(line) ?? `${line}\n`);
    // What cannot become a reading is passed on at once, as a prompt must be.
    const kept = heldFrom(last);
    this.unfinished = last.slice(kept);
    const others = passed.join("") + last.slice(0, kept);
    if (others) this.pass?.(others);
  }

  /** A damaged line is an error, since a missing region could pass for one that was removed. */
  end(): Reading[] {
    const rest = this.without(this.unfinished) ?? this.unfinished;
    if (rest) this.pass?.(rest);
    if (this.failure) throw this.failure;
    return this.readings;
  }

  /** Keeps the line's reading, and gives what came before it. Undefined if it has none. */
  private without(line: string): string | undefined {
    this.lineNumber++;
    const start = line.indexOf(MARK);
    if (start < 0) return undefined;
    const json = line.slice(line.indexOf("{", start), line.lastIndexOf("}") + 1);
    const { success, output } = v.safeParse(v.pipe(v.string(), v.parseJson(), ReadingSchema), json);
    if (success && this.readings.length < MAX_READINGS) this.readings.push(output);
    else this.failure ??= new UserError(success ? this.tooMany() : this.damage(line.slice(start)));
    return line.slice(0, start);
  }

  private tooMany(): string {
    return `There are over ${MAX_READINGS} caliper lines in ${this.source}. Move the region out of the loop that repeats it.`;
  }

  private damage(line: string): string {
    const place = `Line ${this.lineNumber} of ${this.source}`;
    return parseInt(line.slice(MARK.length)) > FORMAT
      ? `${place} is from a newer caliper. Update asmheat.`
      : `${place} is a caliper's, but is damaged or cut short. Capture it again, with no wrapping of long lines.`;
  }
}

/** Where a reading starts, or may be about to, in a line that is not finished. */
function heldFrom(line: string): number {
  const start = line.indexOf(MARK, line.length - MAX_LINE_LENGTH);
  if (start >= 0) return start;
  let from = Math.max(0, line.length - MARK.length);
  while (!MARK.startsWith(line.slice(from))) from++;
  return from;
}

/** The core as perf would name it in a recording. */
export function cpuIdOf({ architecture, vendor, cpu }: Reading): string {
  if (architecture === "aarch64") return `0x${cpu.toString(16).padStart(16, "0")}`;
  const field = (shift: number, bits: number): number => (cpu >>> shift) & (2 ** bits - 1);
  const family = field(8, 4) + (field(8, 4) === 15 ? field(20, 8) : 0);
  const model = field(4, 4) + (family >= 6 ? field(16, 4) * 16 : 0);
  return [vendor, family, model, field(0, 4)].join();
}
