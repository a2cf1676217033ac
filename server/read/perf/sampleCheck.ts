// Whether the kernel can have written a sample. Those that it cannot have are left out, since one wrong byte in a
// period outweighs a whole recording. Repeats of a sound sample need only their period and time checked.

import { int64At } from "../../base/bits";
import { ABSENT, bitCount, type EventAttribute } from "./attribute";
import type { Flaw } from "./damage";
import { FIELD_SIZE, HALF_FIELD, Misc, RECORD_MISC, SampleField } from "./format";
import { RAW_SIZE_BYTES, VariableFields } from "./stacks/fields";

/** Twice the kernel's limit. Synthetic recordings use ids just above that, which no live process can have. */
const MAX_ID = 2 ** 23;
const LAST_CPU_MODE = 5;
const NANOSECONDS_PER_SECOND = 1e9;
/** Hundreds of times any CPU's clock, since the kernel overshoots while it seeks the period for a frequency. */
const MAX_EVENTS_PER_SECOND = 2 ** 41;
/** The width of a hardware counter. It is also three days in nanoseconds, which some tracepoints give as a period. */
export const MAX_PERIOD = 2 ** 48;

const [TYPE_SOFTWARE, TYPE_TRACEPOINT] = [1, 2];
const TIMERS = [0, 1];
const BPF_OUTPUT = 10;

const { read, callChain, raw, branchStack, userRegisters, userStack } = SampleField;
const RARER_FIELDS = read | branchStack | userRegisters | userStack;
/** After the fields of variable length, and 8 bytes each: weight, data source, transaction, physical address, cgroup, two page sizes, weight parts. */
const TAIL_FIELDS = [14, 15, 17, 19, 21, 22, 23, 24].reduce((bits, bit) => bits | (1 << bit), 0);
/** Interrupt registers, AUX data, and whatever a later kernel adds. With these, only the least size is known. */
const UNSIZED_FIELDS = (1 << 18) | (1 << 20) | (-1 << 25);

export function isPossibleId(id: number): boolean {
  return id >= -1 && id <= MAX_ID;
}

/** What the samples of one event must keep to. */
export class SampleCheck {
  /** A period in this range needs no closer look. */
  readonly leastPeriod: number;
  readonly mostPeriod: number;
  /** perf makes up the samples of `--off-cpu`, and dates them at the end of time. */
  readonly hasTrueTimes: boolean;
  private readonly fields?: VariableFields;
  private readonly tailSize: number;
  private readonly isSizeKnown: boolean;

  /** Unless `isTrusted`, the attribute's own rate may be what is damaged. */
  constructor(
    private readonly attribute: EventAttribute,
    isTrusted: boolean,
  ) {
    const { sampleType } = attribute;
    [this.leastPeriod, this.mostPeriod] = isTrusted ? periodRange(attribute) : [0, MAX_PERIOD];
    this.hasTrueTimes = !isBpfOutput(attribute);
    this.fields = sampleType & RARER_FIELDS ? new VariableFields() : undefined;
    this.tailSize = bitCount(sampleType & TAIL_FIELDS) * FIELD_SIZE;
    this.isSizeKnown = (sampleType & UNSIZED_FIELDS) === 0;
  }

  flawOf(view: DataView, start: number, size: number): Flaw | undefined {
    const { period, pid } = this.attribute.sample;
    if (!this.hasItsSize(view, start, start + size)) return "size";
    if (period !== ABSENT) {
      const value = int64At(view, start + period);
      if ((value < this.leastPeriod || value > this.mostPeriod) && !isLateTick(value, this.leastPeriod))
        return "period";
    }
    if (pid !== ABSENT) {
      const at = start + pid;
      if (!isPossibleId(view.getInt32(at, true)) || !isPossibleId(view.getInt32(at + HALF_FIELD, true)))
        return "process id";
    }
    return (view.getUint16(start + RECORD_MISC, true) & Misc.cpuModeMask) > LAST_CPU_MODE
      ? "CPU mode"
      : undefined;
  }

  private hasItsSize(view: DataView, start: number, end: number): boolean {
    const { attribute, fields } = this;
    const { sampleType, sample } = attribute;
    let position = start + sample.fixedSize;
    if (fields) {
      position = fields.read(view, start, end, attribute);
    } else {
      // A chain, and the raw data after it, are common enough for a quick way of their own.
      if (sampleType & callChain) {
        if (position + FIELD_SIZE > end || view.getInt32(position + HALF_FIELD, true) !== 0) return false;
        position += (1 + view.getUint32(position, true)) * FIELD_SIZE;
      }
      if (sampleType & raw) {
        if (position + FIELD_SIZE > end) return false;
        position += RAW_SIZE_BYTES + view.getUint32(position, true);
      }
    }
    return this.isSizeKnown ? position + this.tailSize === end : position + this.tailSize <= end;
  }
}

function periodRange(attribute: EventAttribute): [least: number, most: number] {
  const { type, config, frequency } = attribute;
  if (!frequency || frequency < 0 || type === TYPE_TRACEPOINT || isBpfOutput(attribute))
    return [0, MAX_PERIOD];
  if (type !== TYPE_SOFTWARE || !TIMERS.includes(config)) return [0, MAX_EVENTS_PER_SECOND / frequency];
  // The kernel turns a timer's frequency into a period once, and does not adjust it.
  const period = Math.floor(NANOSECONDS_PER_SECOND / frequency);
  return [period, period];
}

function isBpfOutput({ type, config }: EventAttribute): boolean {
  return type === TYPE_SOFTWARE && config === BPF_OUTPUT;
}

/** Newer kernels give a timer's sample the periods of the ticks that it missed too. `tick` is 0 for any other event. */
function isLateTick(period: number, tick: number): boolean {
  return tick > 0 && period > 0 && period <= MAX_PERIOD && period % tick === 0;
}
