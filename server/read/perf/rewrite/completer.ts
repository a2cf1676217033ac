// Learns from a recording's stack copies, and then completes the call chain of each of its other samples.

import { getOrCreate } from "../../../base/collections";
import { Machine } from "../../binary/elf";
import { FRAME_REGISTERS } from "../../binary/frameRules";
import { describeAttributes } from "../events";
import { FIELD_SIZE, SampleField } from "../format";
import { readUserAddress } from "../stacks/builder";
import { type Activation, type Callers, StackEstimator, withoutRepeats } from "../stacks/estimator";
import { VariableFields } from "../stacks/fields";
import { MAX_MEASURED } from "../stacks/stored";
import { Ending, PlaceKind } from "../stacks/table";
import { ABI_64_BIT } from "../stacks/unwinder";
import type { RecordingInput, Sample } from "./input";

/** Every sample holds the stack pointer as its one interrupt register. These are the fields up to that. */
const AFTER_USER_STACK =
  SampleField.weight |
  SampleField.weightParts |
  SampleField.dataSource |
  SampleField.transaction |
  SampleField.interruptRegisters;

/** A deeper stack has the repeats of its recursion left out. */
const FOLD_FROM_DEPTH = 64;
const MAX_SOLE_CALLERS = 64;
const MAX_EXPANDED = 2 ** 14;

export class Completer {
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
    if (tag.ending === Ending.CopyEnded) this.addSoleCallers();
    const { pid, tid, time } = sample;
    const addresses = builder.addresses.slice(0, builder.depth);
    const starts = addresses.map((_, depth) => this.startOf(depth));
    const bases = builder.bases.slice(0, builder.depth);
    this.estimator.add({ pid, tid, time, addresses, starts, bases, ending: tag.ending, size: sample.size });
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
    const callers = this.measuresTime[sample.event]
      ? estimator.likeliest(frame, () => this.possibleCallers(frame))
      : estimator.certain(frame);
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

  /** The kernel ends a copy at 64 KiB, and at the first page that the program never touched, as in a large buffer. */
  private addSoleCallers(): void {
    const { builder, unwinder } = this.input.stacks;
    for (let added = 0; added < MAX_SOLE_CALLERS; added++) {
      const callee = builder.depth - 1;
      const rule = unwinder.ruleAt(builder.outermost);
      const calls = typeof rule === "object" ? rule.calls() : undefined;
      if (calls?.distances.length !== 1 || calls.hasOtherUse) return;
      if (!builder.addUser(this.startOf(callee) + calls.distances[0], PlaceKind.Return)) return;
      builder.bases[callee + 1] = builder.bases[callee] + this.frameSizeAt(callee + 1);
    }
  }

  /** The frames that could have called the sampled function directly, each where it would then lie on the stack. */
  private possibleCallers(callee: Activation): Activation[] {
    const { builder, unwinder } = this.input.stacks;
    const { depth } = builder;
    const rule = unwinder.ruleAt(builder.stack[0]);
    if (typeof rule !== "object" || Number.isNaN(callee.base)) return [];
    return rule.calls().distances.flatMap((distance) => {
      const returnAddress = callee.start + distance;
      if (!builder.addUser(returnAddress, PlaceKind.Return)) return [];
      const caller = {
        ...callee,
        returnAddress,
        start: this.startOf(depth),
        base: callee.base + this.frameSizeAt(depth),
      };
      builder.depth = depth;
      return caller;
    });
  }

  /** From the stack pointer to the base. NaN where that is not fixed. */
  private frameSizeAt(depth: number): number {
    const { builder, unwinder } = this.input.stacks;
    const rule = unwinder.ruleAt(builder.stack[depth]);
    const base = typeof rule === "object" ? rule.base : undefined;
    return base && !base.isIndirect && base.register === FRAME_REGISTERS[Machine.x86_64]?.stackPointer
      ? base.offset
      : NaN;
  }

  private lastSoundFrame(): number | undefined {
    const { builder, unwinder, tag } = this.input.stacks;
    for (let depth = 0; depth < builder.depth; depth++) {
      const rule = unwinder.ruleAt(builder.stack[depth]);
      if (typeof rule === "object" && rule.lacksFramePointer) return depth;
    }
    return tag.ending === Ending.TooDeep || builder.depth === 1 ? builder.depth - 1 : undefined;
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

  /** The frame base of the sampled function, which keeps no frame pointer. */
  private baseOf({ view, start, size, event }: Sample): number {
    const attribute = this.input.metadata.attributes[event];
    const abi = this.fields.read(view, start, start + size, attribute);
    const isThere =
      (attribute.sampleType & AFTER_USER_STACK) === SampleField.interruptRegisters &&
      abi + 2 * FIELD_SIZE <= start + size &&
      view.getUint32(abi, true) === ABI_64_BIT;
    return isThere ? readUserAddress(view, abi + FIELD_SIZE) + this.frameSizeAt(0) : NaN;
  }
}
