// Synthetic recordings of a trace, as from a Neoverse V1. The skid is like that in public recordings of Arm cores.

import fs from "node:fs";
import { CACHE_MISSES, CYCLES, mmap, sample, syntheticRecording, u64 } from "../support/synthetic";
import { joinFile, splitFile } from "../support/syntheticFile";
import { besideSpe, cpuIdOf, MIDR, SPE_PERIOD } from "../support/syntheticSpe";
import { EVENT, speRecord } from "../support/syntheticSpePackets";
import { run, sum } from "../support/tools";
import { type Instruction, isConditional } from "./program";
import type { Step } from "./trace";

export const FLAVOURS = ["cycles", "counters", "spe", "spe alone"] as const;
export type Flavour = (typeof FLAVOURS)[number];

/** The part of an instruction's samples that falls at each distance after it. */
const TIME_SKID = [0.1, 0.6, 0.2, 0.1];
const MISS_SKID = [0, 0.5, 0.25, 0.15, 0.1];
/** A mispredicted branch gets no time of its own. */
const REFILL_SKID = [0, 0.45, 0.4, 0.15];
/** A core retires instructions in groups, so even cheap ones get uneven time. */
const USUAL_CYCLES = [0.55, 0.1, 0.25, 0.1];
/** The cycles that each slow instruction adds. A chain's are its latencies, and a routine is run many times over. */
const STALLS = {
  memory: 60,
  contention: 100,
  divider: 8,
  branch: 5,
  library: 3,
  allocation: 3,
};
const LATENCIES = { fadda: 11, fmadd: 4, ld: 4, f: 2.5, umull: 2, msub: 2, "": 1 };
/** SPE also sees this part of all other loads come from L2, as one in each line of an array of `int` may. */
const L2_RATE = 1 / 16;
/** How often an instruction misses, if it is at fault and if it is not. */
const MISS_RATES = { cache: [0.8, 0.002], branch: [0.45, 0.001] };
const [SAMPLES, SPE_RECORDS] = [2000, 4000];
const [CALL_CHAIN, USER_REGISTERS, LINK_REGISTER] = [1 << 5, 1 << 12, 2 ** 30];
const [USER_CONTEXT, ABI_64_BIT, CPU_ID_FEATURE] = [BigInt.asUintN(64, -512n), 2, 9];
const BRANCH_MISSES = { type: 0, config: 5 };
const FROM = {
  l1: { source: 0, cycles: 4 },
  l2: { source: 8, cycles: 11 },
  peer: { source: 9, cycles: 100 },
  dram: { source: 14, cycles: 250 },
};

const isLoad = ({ text }: Instruction) => /^(ld|cas|swp)/.test(text);
const isStore = ({ text }: Instruction) => text.startsWith("st");
const canMispredict = (each: Instruction) => isConditional(each) || /^bl?r /.test(each.text);

export class SyntheticRun {
  private readonly mappings = new Map<string, { start: number; bias: number }>();
  private readonly repeats: number;

  constructor(
    private readonly trace: Step[],
    private readonly cause: string,
  ) {
    this.repeats = Math.ceil(SPE_RECORDS / trace.length) * SPE_PERIOD;
    for (const file of new Set(trace.map(({ instruction }) => instruction.file))) {
      const linked = Number(
        /LOAD +off +0x0+ vaddr (\w+)/.exec(run("aarch64-linux-gnu-objdump", ["-p", file]))[1],
      );
      const start = linked || 0xaaaa_0000_0000 + this.mappings.size * 2 ** 30;
      this.mappings.set(file, { start, bias: start - linked });
    }
  }

  recording(flavour: Flavour) {
    const stalls = this.skidded(
      (step) => this.stallOf(step),
      this.cause === "branch" ? REFILL_SKID : TIME_SKID,
    );
    const amounts = [stalls.map((cycles, index) => cycles + usualCycles(index))];
    if (flavour === "counters")
      amounts.push(
        ...["cache", "branch"].map((kind) => this.skidded((step) => this.missRate(step, kind), MISS_SKID)),
      );
    const maps = [...this.mappings].map(([path, { start }]) =>
      mmap({ start, size: fs.statSync(path).size, path }),
    );
    const events = [CYCLES, CACHE_MISSES, BRANCH_MISSES].slice(0, amounts.length).map((event) => ({
      ...event,
      moreFields: CALL_CHAIN | USER_REGISTERS,
      tail: [0, 0, 0, LINK_REGISTER],
    }));
    const samples =
      flavour === "spe alone" ? [] : amounts.flatMap((each, event) => this.samples(each, event));
    const parts = splitFile(syntheticRecording([...maps, ...samples], events));
    parts.features.set(CPU_ID_FEATURE, cpuIdOf(MIDR.v1));
    return joinFile(flavour.startsWith("spe") ? besideSpe(parts, this.operations()) : parts);
  }

  private addressOf({ file, address }: Instruction) {
    return this.mappings.get(file).bias + address;
  }

  private stallOf({ instruction: { text }, isSlow }: Step): number {
    if (!isSlow) return 0;
    return this.cause === "chain"
      ? Object.entries(LATENCIES).find(([start]) => text.startsWith(start))[1]
      : (STALLS[this.cause] ?? 0);
  }

  private missRate({ instruction, isSlow }: Step, kind: string) {
    const canMiss =
      kind === "cache" ? isLoad(instruction) || isStore(instruction) : canMispredict(instruction);
    const causes = kind === "cache" ? ["memory", "contention"] : ["branch"];
    return canMiss ? MISS_RATES[kind][isSlow && causes.includes(this.cause) ? 0 : 1] : 0;
  }

  private skidded(amountOf: (step: Step) => number, skid: number[]) {
    const { trace } = this;
    return trace.map((_, index) =>
      sum(skid.map((part, back) => part * amountOf(trace.at((index - back) % trace.length)))),
    );
  }

  /** At a fixed frequency, a rare event gets as many samples as a common one. */
  private samples(amounts: number[], event: number) {
    const total = sum(amounts);
    const period = Math.ceil((total * this.repeats) / SAMPLES);
    return this.trace.flatMap(({ instruction, call }, index) => {
      const [address, link] = [this.addressOf(instruction), call ? this.addressOf(call.site) + 4 : 0];
      const chain = [USER_CONTEXT, address, ...(call?.hasFrame ? [link] : [])];
      const rest = [u64(chain.length, ...chain, ABI_64_BIT, link)];
      return Array(Math.round((SAMPLES * amounts[index]) / total) || 0).fill(
        sample({ address, period, event, rest }),
      );
    });
  }

  /** SPE picks operations evenly, however long they take. */
  private operations() {
    const count = this.repeats / SPE_PERIOD;
    return this.trace.flatMap((step, index) =>
      Array.from({ length: count }, (_, turn) => {
        const fields = this.operationOf(
          step,
          this.trace[(index + 1) % this.trace.length],
          (turn + 0.5) / count,
        );
        return speRecord({ ...fields, pc: this.addressOf(step.instruction), context: 1, timestamp: 2 });
      }),
    );
  }

  private operationOf(step: Step, next: Step, chance: number) {
    const { instruction } = step;
    const issue = 3;
    if (canMispredict(instruction)) {
      const notTaken = next.instruction.address === instruction.address + 4 ? EVENT.notTaken : 0;
      const wrong = chance < this.missRate(step, "branch") ? EVENT.mispredict : 0;
      return {
        operation: "branch",
        events: EVENT.retired | notTaken | wrong,
        issue,
        total: issue + 1,
      } as const;
    }
    if (!isLoad(instruction) && !isStore(instruction))
      return { issue, total: issue + Math.max(1, Math.ceil(this.stallOf(step))) };
    const far = this.cause === "contention" ? FROM.peer : FROM.dram;
    const { source, cycles } =
      chance < this.missRate(step, "cache")
        ? far
        : chance < L2_RATE && isLoad(instruction)
          ? FROM.l2
          : FROM.l1;
    const events = EVENT.retired | EVENT.l1Access | EVENT.tlbAccess | (source ? EVENT.l1Miss : 0);
    // A store is done before its line has come.
    return isLoad(instruction)
      ? ({ operation: "load", events, source, issue, total: issue + cycles } as const)
      : ({ operation: "store", events, issue, total: issue + 2 } as const);
  }
}

function usualCycles(index: number) {
  return USUAL_CYCLES[index % USUAL_CYCLES.length];
}
