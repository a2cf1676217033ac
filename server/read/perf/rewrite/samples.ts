// Writes a sample again from a list of the fields that may stay. Its stack becomes a chain of code addresses, so no
// stack copy, register, branch record or raw data is left, and neither is any field that a later kernel may add.

import { int64At } from "../../../base/bits";
import {
  ABSENT,
  AttributeFlag,
  BRANCH_FORMAT_OFFSET,
  type EventAttribute,
  USER_REGISTERS_OFFSET,
} from "../attribute";
import { describeAttributes } from "../events";
import { FIELD_SIZE, RECORD_SIZE, SampleField } from "../format";
import { RAW_SIZE_BYTES, skipCounters, VariableFields } from "../stacks/fields";
import { hasStacks, type StackReader } from "../stacks/reader";
import { Context, TAG_BYTES, writeTag } from "../stacks/stored";
import { PlaceKind } from "../stacks/table";
import type { Sample } from "./input";
import { MAX_RECORD_SIZE, type OutputEvent, type RecordingOutput } from "./output";

const { identifier, ip, tid, time, addr, id, streamId, cpu, period, read } = SampleField;
const { callChain, raw, weight, weightParts, dataSource } = SampleField;
const WEIGHTS = weight | weightParts;
const KEPT_FIELDS =
  identifier | ip | tid | time | addr | id | streamId | cpu | period | read | WEIGHTS | dataSource;

const SAMPLE_TYPE_OFFSET = 24;
const FLAGS_OFFSET = 40;
const STACK_SIZE_OFFSET = 88;
const INTERRUPT_REGISTERS_OFFSET = 96;
/** `sig_data`, which is whatever the caller passed. */
const SIGNAL_DATA_OFFSET = 120;
/** The offset and size of each part of an attribute that describes a field that is left out. */
const DROPPED_SETTINGS = [
  [BRANCH_FORMAT_OFFSET, FIELD_SIZE],
  [USER_REGISTERS_OFFSET, FIELD_SIZE],
  [STACK_SIZE_OFFSET, 4],
  [INTERRUPT_REGISTERS_OFFSET, FIELD_SIZE],
  [SIGNAL_DATA_OFFSET, FIELD_SIZE],
];
/** The tag, a weight and a data source follow a chain. */
const AFTER_CHAIN_SIZE = 3 * FIELD_SIZE;

/** The events as they describe their samples once those are rewritten. */
export function rewrittenEvents(attributes: EventAttribute[]): OutputEvent[] {
  const described = describeAttributes(attributes);
  return attributes.map((attribute, event) => ({
    bytes: rewrittenAttribute(attribute),
    ids: attribute.ids,
    name: attribute.name ?? described[event].name,
  }));
}

function rewrittenAttribute(attribute: EventAttribute): Buffer {
  const bytes = Buffer.from(attribute.bytes);
  const fields = (attribute.sampleType & KEPT_FIELDS) | (hasStacks(attribute) ? callChain | raw : 0);
  bytes.writeBigUInt64LE(BigInt(fields), SAMPLE_TYPE_OFFSET);
  bytes.writeUInt32LE((attribute.flags & ~AttributeFlag.excludeUserChain) >>> 0, FLAGS_OFFSET);
  for (const [offset, size] of DROPPED_SETTINGS) bytes.subarray(offset, offset + size).fill(0);
  return bytes;
}

/** What takes the place of each address. */
export interface AddressPolicy {
  code(address: number, isInKernel: boolean, when: Pick<Sample, "pid" | "time">): number;
  data(address: number): number;
}

export const SAME_ADDRESSES: AddressPolicy = { code: (address) => address, data: (address) => address };

const NO_CALLERS: readonly number[] = [];

export class SampleWriter {
  private readonly fields = new VariableFields();
  private chainLimit = 0;

  constructor(
    private readonly output: RecordingOutput,
    private readonly attributes: EventAttribute[],
    private readonly stacks: StackReader,
    private readonly policy: AddressPolicy,
  ) {}

  /** `stacks` has just walked the sample. `callers` are return addresses that lie beyond those frames. */
  write(sample: Sample, callers = NO_CALLERS): void {
    const { view, start, size, event, address, isInKernel } = sample;
    const { output, policy } = this;
    const attribute = this.attributes[event];
    const { sample: layout, sampleType } = attribute;
    const end = start + size;
    const countersEnd = skipCounters(view, start, end, attribute);
    if (!(countersEnd <= end && countersEnd - start < MAX_RECORD_SIZE / 2)) return;
    output.makeRoom();
    const first = output.at;
    output.copyFields(view, start, countersEnd);
    if (layout.ip !== ABSENT)
      this.replace(first + layout.ip, address, policy.code(address, isInKernel, sample));
    if (layout.dataAddress !== ABSENT) {
      const given = int64At(view, start + layout.dataAddress);
      this.replace(first + layout.dataAddress, given, policy.data(given));
    }
    this.chainLimit = first + MAX_RECORD_SIZE - AFTER_CHAIN_SIZE;
    if (hasStacks(attribute)) this.writeStack(sample, callers);
    const tailSize =
      (Number((sampleType & WEIGHTS) !== 0) + Number((sampleType & dataSource) !== 0)) * FIELD_SIZE;
    const tail = tailSize > 0 ? this.fields.read(view, start, end, attribute) : end;
    if (tail + tailSize <= end) output.copyFields(view, tail, tail + tailSize);
    else for (let done = 0; done < tailSize; done += FIELD_SIZE) output.addField(0);
    output.view.setUint16(first + RECORD_SIZE, output.at - first, true);
  }

  /** A tagged pointer has more bits than a double, so one that stays is not written again. */
  private replace(at: number, given: number, wanted: number): void {
    if (wanted !== given) this.output.setField(at, wanted);
  }

  private writeStack(sample: Sample, callers: readonly number[]): void {
    const { output, policy } = this;
    const { builder, kernelDepth, table, tag } = this.stacks;
    const { addresses, depth } = builder;
    const length = output.at;
    output.addField(0);
    if (kernelDepth > 0) this.addEntry(Context.kernel);
    for (let frame = 0; frame < depth; frame++) {
      if (frame === kernelDepth) {
        this.addEntry(Context.user);
        // A chain's first address in user code is where that was stopped. Here that was part of a gap.
        if (addresses[frame] !== 0 && frame > 0 && table.kindOf(builder.stack[frame]) !== PlaceKind.Exact)
          this.addEntry(0);
      }
      // A return address belongs to the call before it, which may be the last instruction of a function or a mapping.
      const past = frame > 0 && table.kindOf(builder.stack[frame]) !== PlaceKind.Exact ? 1 : 0;
      const inside = addresses[frame] && policy.code(addresses[frame] - past, frame < kernelDepth, sample);
      this.addEntry(inside && inside + past);
    }
    for (const address of callers) this.addEntry(address);
    output.setField(length, (output.at - length) / FIELD_SIZE - 1);
    output.view.setUint32(output.at, TAG_BYTES, true);
    writeTag(output.view, output.at + RAW_SIZE_BYTES, tag);
    output.at += FIELD_SIZE;
  }

  private addEntry(entry: number): void {
    if (this.output.at < this.chainLimit) this.output.addField(entry);
  }
}
