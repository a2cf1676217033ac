// Reads the call stack of each sample: the chain that the kernel walked, branch records, or a copy to unwind.

import type { StackMethod } from "../../../api/stacks";
import { int64At } from "../../../base/bits";
import { ABSENT, type EventAttribute } from "../attribute";
import { CpuMode, FIELD_SIZE, Misc, RECORD_MISC, SampleField } from "../format";
import type { PlaceFinder } from "../places";
import { readUserAddress, StackBuilder } from "./builder";
import { BRANCH_ENTRY_SIZE, BranchFormat, VariableFields } from "./fields";
import { Context, readTag, type StackTag } from "./stored";
import { Ending, PlaceKind, StackTable } from "./table";
import {
  ABI_64_BIT,
  linkOffset,
  type RegisterLayout,
  registerLayout,
  type RuleFinder,
  Unwinder,
} from "./unwinder";

/** The default of kernel.perf_event_max_stack. */
const KERNEL_MAX_DEPTH = 127;
/** How many branch records Intel's cores have. */
const BRANCH_DEPTHS = [8, 16, 32];
const NO_STACK = -1;

/** The node of a stack's callers, which holds `from` one time `until` another. */
interface Callers {
  node: number;
  from: number;
  until: number;
}

interface Source {
  method: StackMethod;
  maxDepth: number;
  layout?: RegisterLayout;
  link?: number;
}

export function hasStacks({ sampleType }: EventAttribute): boolean {
  return (sampleType & SampleField.callChain) !== 0;
}

export class StackReader {
  readonly table = new StackTable();
  readonly builder: StackBuilder;
  readonly unwinder: Unwinder;
  /** The tag of the last sample. Its frames are in `builder`, and the first `kernelDepth` of them are the kernel's. */
  readonly tag: StackTag = {
    method: "fp",
    ending: Ending.Walked,
    hasLink: false,
    hadCopies: false,
    isFirstUse: false,
    measured: 0,
  };
  kernelDepth = 0;
  private readonly sources: (Source | undefined)[];
  private readonly fields = new VariableFields();
  private node = NO_STACK;
  private isStored = false;
  private isInKernel = false;

  constructor(
    private readonly attributes: EventAttribute[],
    places: PlaceFinder,
    unknownModule: number,
    findRule: RuleFinder,
  ) {
    this.sources = attributes.map(sourceOf);
    this.builder = new StackBuilder(this.table, places, unknownModule);
    this.unwinder = new Unwinder(this.table, this.builder, this.fields, findRule);
  }

  /** `sampled` has just found the sample's own address. */
  read(view: DataView, start: number, size: number, event: number, pid: number, sampled: PlaceFinder): void {
    const { builder, tag } = this;
    this.node = this.walk(view, start, size, event, pid, sampled)
      ? this.table.nodeOf(builder.stack, builder.depth, tag.ending, tag.measured)
      : NO_STACK;
  }

  /** The same, but the stack is not kept in the table. False if the event has no stacks. */
  walk(
    view: DataView,
    start: number,
    size: number,
    event: number,
    pid: number,
    sampled: PlaceFinder,
  ): boolean {
    const source = this.sources[event];
    if (!source) return false;
    const { builder, fields, tag } = this;
    const attribute = this.attributes[event];
    const address = attribute.sample.ip === ABSENT ? 0 : int64At(view, start + attribute.sample.ip);
    builder.begin(pid, sampled.time, sampled.module, sampled.offset, address);
    builder.mayBeSigned = source.link !== undefined;
    this.isInKernel = (view.getUint16(start + RECORD_MISC, true) & Misc.cpuModeMask) === CpuMode.kernel;
    this.kernelDepth = Number(this.isInKernel);
    tag.method = source.method;
    tag.hasLink = tag.hadCopies = tag.isFirstUse = false;
    tag.measured = 0;
    const isWhole = !Number.isNaN(fields.read(view, start, start + size, attribute));
    this.isStored = isWhole && readTag(view, fields, tag);
    if (this.isStored) this.addChain(view, source);
    else tag.ending = isWhole ? this.addCallers(view, source) : Ending.NotUnwound;
    builder.finish();
    return true;
  }

  /** Whether the last sample had a stack. */
  get hasRead(): boolean {
    return this.node !== NO_STACK;
  }

  /** Those of the last stack. Undefined if a sample with the same bytes would not simply add to it. */
  lastCallers(): Callers | undefined {
    const { node, builder, tag } = this;
    if (tag.isFirstUse) return undefined;
    return { node: this.table.callersOf(node), from: builder.from, until: builder.until };
  }

  /** Counts the last stack. In a group, it stands for each of the events. */
  count(event: number, period: number): void {
    if (this.node === NO_STACK) return;
    const { table, tag } = this;
    if (!table.methods.has(event)) table.methods.set(event, tag.method);
    if (tag.hadCopies)
      table.copiesUsed.set(event, (table.copiesUsed.get(event) ?? 0) + Number(tag.isFirstUse));
    table.add(event, this.node, period);
  }

  private addCallers(view: DataView, source: Source): Ending {
    const { fields } = this;
    const ending = this.addChain(view, source);
    if (source.method === "lbr") return this.addBranches(view);
    if (source.method === "fp") return ending;
    this.table.needsBinaries = true;
    // A kernel thread has no user's registers.
    if (fields.abi === 0) return ending;
    if (!source.layout || fields.abi !== ABI_64_BIT) return Ending.NotUnwound;
    return this.unwinder.unwind(view, source.layout, !this.isInKernel);
  }

  /** The first address of each context is where it was stopped, and the rest are return addresses. */
  private addChain(view: DataView, source: Source): Ending {
    const { chain, chainLength } = this.fields;
    let context: number = this.isInKernel ? Context.kernel : Context.user;
    let [seen, total] = [0, 0];
    for (let at = chain; at < chain + chainLength * FIELD_SIZE; at += FIELD_SIZE) {
      const entry = int64At(view, at);
      if (entry < 0 && entry >= Context.lowest) {
        context = entry;
        seen = 0;
        continue;
      }
      total++;
      if (context === Context.kernel) this.addKernelEntry(entry, seen++);
      else if (context !== Context.user) continue;
      else if (this.isStored) this.addStoredEntry(readUserAddress(view, at), seen++);
      else this.addUserEntry(view, readUserAddress(view, at), seen++, source);
    }
    if (context === Context.deferredUser) return Ending.NotUnwound;
    return total >= source.maxDepth && !this.builder.endsInGap ? Ending.TooDeep : Ending.Walked;
  }

  /** A precise sample of user code may be taken after the kernel was entered. Those frames are not its callers. */
  private addKernelEntry(address: number, position: number): void {
    if (!this.isInKernel || position === 0) return;
    if (!this.builder.addKernel(address, PlaceKind.Return)) this.builder.addGap();
    this.kernelDepth = this.builder.depth;
  }

  private addStoredEntry(address: number, position: number): void {
    if (position === 0 && !this.isInKernel) return;
    const { builder, tag } = this;
    const caller = position === 1 && tag.hasLink ? PlaceKind.Link : PlaceKind.Return;
    if (!builder.addUser(address, position === 0 || tag.method === "lbr" ? PlaceKind.Exact : caller))
      builder.addGap();
  }

  private addUserEntry(view: DataView, address: number, position: number, { method, link }: Source): void {
    const { builder, fields } = this;
    const isFirst = position === 0;
    if (method === "dwarf" || (method === "lbr" && !isFirst)) return;
    const isSampled = isFirst && !this.isInKernel;
    if (!isSampled && !builder.addUser(address, isFirst ? PlaceKind.Exact : PlaceKind.Return))
      builder.addGap();
    if (isFirst && link !== undefined && fields.abi === ABI_64_BIT)
      this.tag.hasLink = builder.addUser(readUserAddress(view, fields.registers + link), PlaceKind.Link);
  }

  /** Each record is a call that has not returned, innermost first, and begins with the call's own address. */
  private addBranches(view: DataView): Ending {
    const { branches, branchCount } = this.fields;
    for (let index = 0; index < branchCount; index++) {
      const call = readUserAddress(view, branches + index * BRANCH_ENTRY_SIZE);
      if (!this.builder.addUser(call, PlaceKind.Exact)) return Ending.Walked;
    }
    return BRANCH_DEPTHS.includes(branchCount) ? Ending.TooDeep : Ending.Walked;
  }
}

function sourceOf(attribute: EventAttribute): Source | undefined {
  const { sampleType, branchFormat } = attribute;
  if (!hasStacks(attribute)) return undefined;
  const maxDepth = attribute.maxStack || KERNEL_MAX_DEPTH;
  if (sampleType & SampleField.branchStack && branchFormat & BranchFormat.callStack)
    return { method: "lbr", maxDepth };
  const link = linkOffset(attribute);
  if (!(sampleType & SampleField.userStack)) return { method: "fp", maxDepth, link };
  return { method: "dwarf", maxDepth, link, layout: registerLayout(attribute) };
}
