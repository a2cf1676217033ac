// One function as a graph: its instructions, their blocks and their loops. The rest of this folder works on it.

import type { Language } from "../api/language";
import type { ElfAddress } from "../base/address";
import { getOrCreate, lastIndexAtMost, lazy } from "../base/collections";
import { arm } from "../isa/arm/set";
import type { CoreModel } from "../isa/cores/model";
import { type Cost, costOf } from "../isa/cores/timing";
import type { Effects, Opcode, Register } from "../isa/effects";
import type { Architecture, Convention, Decoded, Semantics, Transfer } from "../isa/instruction";
import { isData, isSystemCall } from "../isa/kinds";
import { INSTRUCTION_SETS } from "../isa/sets";
import type { FunctionCode, Image } from "../model/functionCode";
import { AddressPatterns } from "./addressPatterns";
import { type Block, findBlocks } from "./flow/blocks";
import { findLoops, type Loop } from "./flow/loops";
import { exposesFrame } from "./values/frame";
import { FunctionValues } from "./values/function";
import { tableTargets } from "./values/jumpTables";

export class Code {
  /** The architecture whose tables the rules and skid correction use. Neither runs on 32-bit Arm, which has none. */
  readonly architecture: Architecture;
  readonly set: Semantics;
  readonly convention: Convention;
  readonly language: Language;
  readonly image: Image;
  readonly ops: Op[];
  readonly blocks: Block[];
  /** They are in address order, and each comes before those inside it. */
  readonly loops: Loop[];
  readonly patterns = new AddressPatterns();
  readonly values = new FunctionValues();
  /** Every register that the function reads or writes. Undefined if it has an instruction that we do not know. */
  readonly usedRegisters = lazy(() => registersUsedBy(this.ops));
  /** The registers that a call to it changes. Undefined if it calls on, or has an instruction that we do not know. */
  readonly scratchRegisters = lazy(() => scratchRegistersOf(this));
  /** Whether no pointer into the frame is made, so that only the function's own stores can change a local. */
  readonly isFrameHidden = lazy(() => !this.ops.some(exposesFrame));
  private readonly addresses: number[];
  private readonly effectsByText = new Map<string, Effects | undefined>();
  private readonly costs = new Map<CoreModel, Map<Effects, Cost>>();

  constructor(source: FunctionCode) {
    const { architecture, instructions, convention, language = "c", sideEntries, image } = source;
    this.architecture = architecture === "arm" ? "aarch64" : architecture;
    this.set = architecture === "arm" ? arm : INSTRUCTION_SETS[architecture];
    this.convention = this.set.conventions[convention];
    this.language = language;
    this.image = image;
    this.ops = instructions.map((instruction, index) => new Op(this, index, instruction));
    this.addresses = instructions.map(({ address }) => address);
    this.blocks = findBlocks(this, sideEntries, tableTargets);
    this.loops = findLoops(this.blocks, source.resumesInLoop);
  }

  /** Compiled code repeats itself, so each text is looked up once. Only a `reference` depends on where it stands. */
  effectsOf({ instruction, text }: Op): Effects | undefined {
    if (instruction.reference !== undefined) return this.set.effectsOf(instruction);
    return getOrCreate(this.effectsByText, text, () => this.set.effectsOf(instruction));
  }

  /** Instructions that are spelled alike share their effects, and so their cost. */
  costOf(core: CoreModel, { instruction }: Op, effects: Effects): Cost {
    const costs = getOrCreate(this.costs, core, () => new Map<Effects, Cost>());
    return getOrCreate(costs, effects, () => costOf(core, instruction, effects));
  }

  /** The instruction that starts at an address. */
  opAt(address: number | undefined): Op | undefined {
    const op = address === undefined ? undefined : this.ops[lastIndexAtMost(this.addresses, address)];
    return op?.address === address ? op : undefined;
  }
}

/** An instruction in its place in the graph. */
export class Op implements Decoded {
  readonly address: ElfAddress;
  readonly mnemonic: string;
  readonly transfer: Transfer | undefined;
  /** A call, or a system call. */
  readonly callsOut: boolean;
  block!: Block;
  private known: { effects: Effects | undefined } | undefined = undefined;

  constructor(
    readonly code: Code,
    readonly index: number,
    readonly instruction: FunctionCode["instructions"][number],
  ) {
    this.address = instruction.address;
    this.mnemonic = instruction.mnemonic;
    this.transfer = instruction.transfer;
    this.callsOut = this.transfer === "call" || isSystemCall(instruction);
  }

  /** Undefined where we do not know them. Such an instruction may read and write anything. */
  get effects(): Effects | undefined {
    return (this.known ??= { effects: this.code.effectsOf(this) }).effects;
  }

  get opcode(): Opcode | undefined {
    return this.effects?.opcode;
  }

  get text(): string {
    return `${this.mnemonic} ${this.instruction.operands}`.trimEnd();
  }

  /** What can run just before it, in this function. */
  get previous(): Op[] {
    if (this !== this.block.first) return [this.code.ops[this.index - 1]];
    return this.block.predecessors.map(({ last }) => last);
  }

  /** What can run just after it, in this function. */
  get next(): Op[] {
    if (this !== this.block.last) return [this.code.ops[this.index + 1]];
    return this.block.successors.map(({ first }) => first);
  }

  get loads(): boolean {
    return this.effects?.accesses.some(({ loads }) => loads) ?? false;
  }

  get stores(): boolean {
    return this.effects?.accesses.some(({ stores }) => stores) ?? false;
  }
}

function registersUsedBy(ops: Op[]): Set<Register> | undefined {
  if (ops.some(({ effects, instruction }) => !effects && !isData(instruction))) return undefined;
  return new Set(ops.flatMap(({ effects }) => (effects ? [...effects.reads, ...effects.writes] : [])));
}

function scratchRegistersOf({ ops, convention, usedRegisters }: Code): Register[] | undefined {
  if (!usedRegisters() || ops.some(({ callsOut }) => callsOut)) return undefined;
  const written = new Set(ops.flatMap(({ effects }) => effects?.writes ?? []));
  return [...written].filter((register) => !convention.preserved.includes(register));
}
