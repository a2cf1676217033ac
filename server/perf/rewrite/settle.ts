// Turns a recording with stack copies beside its samples into an ordinary one. Each sample gets a whole call chain, and
// the events that took the copies are left out, so perf reads the same heat and totals from it as we do.

import { int64At } from "../../support/bits";
import { getOrCreate } from "../../support/collections";
import { Machine } from "../../binary/elf";
import { FRAME_REGISTERS } from "../../binary/frameRules";
import { ABSENT, type EventAttribute } from "../attribute";
import { describeAttributes } from "../events";
import { Feature, FIELD_SIZE, RECORD_HEADER_SIZE, RecordType, SampleField } from "../format";
import type { RecordVisitor } from "../records";
import { readUserAddress } from "../stacks/builder";
import { type Activation, type Callers, StackEstimator, withoutRepeats } from "../stacks/estimator";
import { VariableFields } from "../stacks/fields";
import { MAX_MEASURED } from "../stacks/stored";
import { Ending } from "../stacks/table";
import { ABI_64_BIT } from "../stacks/unwinder";
import type { RecordingInput, Sample } from "./input";
import { RecordingOutput } from "./output";
import type { Written } from "./rewrite";
import { rewrittenEvents, SAME_ADDRESSES, SampleWriter } from "./samples";

/** Every sample holds the stack pointer as its one interrupt register. These are the fields up to that. */
const AFTER_USER_STACK =
  SampleField.weight |
  SampleField.weightParts |
  SampleField.dataSource |
  SampleField.transaction |
  SampleField.interruptRegisters;

/** A deeper stack has the repeats of its recursion left out. */
const FOLD_FROM_DEPTH = 64;
const MAX_EXPANDED = 2 ** 14;
/** These describe the file as it was. */
const STALE_FEATURES = [Feature.groups, Feature.traceIndex, Feature.compression];
const STALE_RECORDS = [RecordType.IdIndex, RecordType.Compressed, RecordType.Compressed2];
/** Where an update names its event. */
const UPDATE_ID_OFFSET = RECORD_HEADER_SIZE + FIELD_SIZE;

/** Told by what its samples hold, since a file that perf did not finish has no names for its events. */
export function takesCopies({ sampleType }: EventAttribute): boolean {
  const both = SampleField.userStack | SampleField.interruptRegisters;
  return (sampleType & both) === both;
}

/** Writes all but the end of the file, and gives the features that belong there. */
export async function settle(input: RecordingInput, descriptor: number): Promise<Written> {
  const { attributes } = input.metadata;
  const isCopy = attributes.map(takesCopies);
  const completer = new Completer(input);
  await input.forEach({ visitSample: (sample) => isCopy[sample.event] && completer.learn(sample) });
  completer.estimator.finish();

  const events = rewrittenEvents(attributes).filter((_, event) => !isCopy[event]);
  const output = new RecordingOutput(descriptor, events);
  const samples = new SampleWriter(output, attributes, input.stacks, SAME_ADDRESSES);
  await input.forEach({
    visit: recordCopier(input, output, isCopy),
    visitSample(sample) {
      if (!isCopy[sample.event])
        samples.write(sample, input.walk(sample) ? completer.complete(sample) : undefined);
    },
  });
  const features = new Map(input.features);
  for (const feature of STALE_FEATURES) features.delete(feature);
  return { output, features };
}

/** Keeps every record but those about the copies. The count of lost records is of all events, whichever reports it. */
function recordCopier(
  { metadata }: RecordingInput,
  output: RecordingOutput,
  isCopy: boolean[],
): RecordVisitor {
  const [{ trailer }] = metadata.attributes;
  const [firstId = 0] = metadata.attributes[isCopy.indexOf(false)].ids;
  return (view, offset, type, size) => {
    const isOfCopies = (at: number): boolean =>
      at >= RECORD_HEADER_SIZE &&
      at + FIELD_SIZE <= size &&
      isCopy[metadata.eventOf(int64At(view, offset + at)) ?? 0];
    if (STALE_RECORDS.includes(type) || (type === RecordType.EventUpdate && isOfCopies(UPDATE_ID_OFFSET)))
      return;
    const isForeign = type < RecordType.Attribute && trailer.id !== ABSENT && isOfCopies(size - trailer.id);
    if (isForeign && type !== RecordType.Lost) return;
    output.makeRoom();
    const first = output.at;
    output.add(new Uint8Array(view.buffer, view.byteOffset + offset, size));
    if (isForeign)
      for (const at of [RECORD_HEADER_SIZE, size - trailer.id]) output.setField(first + at, firstId);
  };
}

class Completer {
  readonly estimator = new StackEstimator();
  private readonly fields = new VariableFields();
  private readonly measuresTime: boolean[];
  private readonly expanded = new Map<Callers, { addresses: number[]; ending: Ending }>();

  constructor(private readonly input: RecordingInput) {
    const events = describeAttributes(input.metadata.attributes);
    this.measuresTime = events.map(({ kind }) => kind === "cycles" || kind === "timer");
  }

  learn(sample: Sample): void {
    const { builder, tag } = this.input.stacks;
    if (sample.isInKernel || !this.input.walk(sample)) return;
    const { pid, tid, time } = sample;
    const addresses = builder.addresses.slice(0, builder.depth);
    const starts = addresses.map((_, depth) => this.startOf(depth));
    const bases = builder.bases.slice(0, builder.depth);
    this.estimator.add({ pid, tid, time, addresses, starts, bases, ending: tag.ending });
  }

  /**
   * The chain that the kernel walked holds up to the first function that keeps no frame pointer. This cuts it there, and
   * gives the callers from there on. A chain that holds throughout stays, and so does one that no copy can continue.
   */
  complete(sample: Sample): number[] | undefined {
    const { estimator, input } = this;
    const { builder, tag } = input.stacks;
    tag.hadCopies = true;
    const last = sample.isInKernel ? undefined : this.lastSoundFrame();
    if (last === undefined || last >= MAX_MEASURED) return undefined;
    const frame = this.activationOf(sample, last);
    const callers = this.measuresTime[sample.event] ? estimator.likeliest(frame) : estimator.certain(frame);
    if (callers === undefined) return undefined;
    if (this.expanded.size > MAX_EXPANDED) this.expanded.clear();
    const { addresses, ending } = getOrCreate(this.expanded, callers, () => {
      const all = estimator.expand(callers);
      return all.addresses.length > FOLD_FROM_DEPTH
        ? { ...all, addresses: withoutRepeats(all.addresses) }
        : all;
    });
    builder.depth = tag.measured = last + 1;
    tag.ending = ending;
    tag.isFirstUse = estimator.isFirstUse;
    return addresses;
  }

  private lastSoundFrame(): number | undefined {
    const { builder, unwinder, tag } = this.input.stacks;
    for (let depth = 0; depth < builder.depth; depth++) {
      const rule = unwinder.ruleAt(builder.stack[depth]);
      if (typeof rule === "object" && rule.lacksFramePointer) return depth;
    }
    return tag.ending === Ending.TooDeep ? builder.depth - 1 : undefined;
  }

  private activationOf(sample: Sample, depth: number): Activation {
    const { pid, tid, time } = sample;
    const returnAddress = depth === 0 ? NaN : this.input.stacks.builder.addresses[depth];
    const base = depth === 0 ? this.baseOf(sample) : NaN;
    return { pid, tid, time, start: this.startOf(depth), returnAddress, base };
  }

  /** In code with no unwind table, each address counts as a function of its own. */
  private startOf(depth: number): number {
    const { builder, unwinder } = this.input.stacks;
    const rule = unwinder.ruleAt(builder.stack[depth]);
    return builder.addresses[depth] - Math.sign(depth) - (typeof rule === "object" ? rule.distance : 0);
  }

  /** Of the sampled function, which keeps no frame pointer. */
  private baseOf({ view, start, size, event }: Sample): number {
    const { builder, unwinder } = this.input.stacks;
    const attribute = this.input.metadata.attributes[event];
    const rule = unwinder.ruleAt(builder.stack[0]);
    const base = typeof rule === "object" ? rule.base : undefined;
    if (!base || base.isIndirect || base.register !== FRAME_REGISTERS[Machine.x86_64]?.stackPointer)
      return NaN;
    const abi = this.fields.read(view, start, start + size, attribute);
    const isThere = (attribute.sampleType & AFTER_USER_STACK) === SampleField.interruptRegisters;
    if (!isThere || !(abi + 2 * FIELD_SIZE <= start + size) || view.getUint32(abi, true) !== ABI_64_BIT)
      return NaN;
    return readUserAddress(view, abi + FIELD_SIZE) + base.offset;
  }
}
