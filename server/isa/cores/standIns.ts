// Cores that have no table of their own, and the nearest one that has.

import type { CoreModel } from "./model";
import { CORTEX_A53 } from "./tables/cortexA53";
import { CORTEX_A55 } from "./tables/cortexA55";
import { CORTEX_A72 } from "./tables/cortexA72";
import { CORTEX_A76 } from "./tables/cortexA76";
import { GENERIC_X86 } from "./tables/genericX86";
import { NEOVERSE_N1 } from "./tables/neoverseN1";
import { NEOVERSE_N2 } from "./tables/neoverseN2";
import { NEOVERSE_V1 } from "./tables/neoverseV1";
import { NEOVERSE_V2 } from "./tables/neoverseV2";

interface StandIn {
  /** LLVM's name. */
  id: string;
  /** An Arm core has the name that `ids.ts` gives it. */
  name: string;
  /** The nearest table, given the features of the core that it stands in for. */
  model: CoreModel;
}

const WIDTH_BEFORE_ICE_LAKE = 4;
const RENAMING = { ...GENERIC_X86, waitsForDestination: [] };
/** Intel's bit counts take 3 cycles on the multiplier's port, as LLVM's model of Skylake has it. */
const INTEL = {
  ...RENAMING,
  name: "generic Intel x86-64",
  timings: { ...GENERIC_X86.timings, bitCount: GENERIC_X86.timings.multiply },
};
/** They also waited for their destination: all three before Skylake, and `popcnt` until Ice Lake. */
const BEFORE_SKYLAKE = {
  ...INTEL,
  width: WIDTH_BEFORE_ICE_LAKE,
  waitsForDestination: ["popcnt", "lzcnt", "tzcnt"],
};
/** It has the latencies in which LLVM's model of it differs most. */
const SKYLAKE: CoreModel = {
  ...INTEL,
  name: "Skylake-like x86-64",
  hasAvx2: true,
  width: WIDTH_BEFORE_ICE_LAKE,
  waitsForDestination: ["popcnt"],
  timings: {
    ...INTEL.timings,
    load: { latency: 5, pipes: { A: 1, VL: 1 } },
    divide64: { latency: 76, pipes: { Q: 11 } },
    floatAdd: { latency: 4, pipes: { VM: 1 } },
    floatMultiply: { latency: 4, pipes: { VM: 1 } },
    floatOther: { latency: 4, pipes: { VM: 1 } },
  },
};

/** Measured on a Zen 3, and taken to hold for its successors. */
const ZEN_3 = { ...RENAMING, name: "Zen 3-like x86-64", renamesMemory: true, hasAvx2: true };
const ZEN_3_FAMILY = 25;

/** The CPUID models of family 6 that each table is for. */
const INTEL_MODELS: [CoreModel, number[]][] = [
  [BEFORE_SKYLAKE, [0x2a, 0x2d, 0x3a, 0x3e, 0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56]],
  [SKYLAKE, [0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6]],
];

export const STAND_INS: StandIn[] = [
  ...arm(CORTEX_A53, "Cortex-A35"),
  ...arm(CORTEX_A55, "Cortex-A510", "Cortex-A520"),
  ...arm(CORTEX_A72, "Cortex-A57", "Cortex-A73", "Falkor"),
  ...arm({ ...CORTEX_A72, hasLse: true }, "Cortex-A75"),
  { id: "xgene1", name: "X-Gene", model: { ...CORTEX_A72, hasCrc: false } },
  ...arm(CORTEX_A76, "Cortex-A77"),
  { id: "tsv110", name: "Kunpeng 920", model: NEOVERSE_N1 },
  { id: "thunderx2t99", name: "ThunderX2", model: NEOVERSE_N1 },
  { id: "ampere1", name: "AmpereOne", model: NEOVERSE_N2 },
  ...arm(NEOVERSE_N2, "Neoverse N3", "Cortex-A78", "Cortex-A78C"),
  ...arm(NEOVERSE_N2, "Cortex-A710", "Cortex-A715", "Cortex-A720", "Cortex-A725"),
  ...arm(NEOVERSE_V1, "Cortex-X1", "Cortex-X1C"),
  ...arm(NEOVERSE_V2, "Neoverse V3", "Cortex-X2", "Cortex-X3", "Cortex-X4", "Cortex-X925"),
  ...x86(BEFORE_SKYLAKE, "sandybridge ivybridge haswell broadwell"),
  ...x86(SKYLAKE, "skylake skylake-avx512 cascadelake cooperlake"),
  ...x86(INTEL, "icelake-client icelake-server tigerlake rocketlake alderlake raptorlake meteorlake"),
  ...x86(INTEL, "sapphirerapids emeraldrapids graniterapids"),
  ...x86(ZEN_3, "znver3 znver4 znver5"),
  ...x86(GENERIC_X86, "znver1 znver2 x86-64-v2 x86-64-v3 x86-64-v4"),
];

/** The generic table, with what we know to differ on the core that perf names. */
export function x86Model(cpuId: string | undefined): CoreModel {
  const [vendor, family, model] = (cpuId ?? "").split(",");
  if (vendor === "AuthenticAMD") return Number(family) >= ZEN_3_FAMILY ? ZEN_3 : RENAMING;
  if (vendor !== "GenuineIntel") return GENERIC_X86;
  if (family !== "6") return INTEL;
  return INTEL_MODELS.find(([, models]) => models.includes(Number(model)))?.[0] ?? INTEL;
}

function arm(model: CoreModel, ...names: string[]): StandIn[] {
  return names.map((name) => ({ id: name.toLowerCase().replace(" ", "-"), name, model }));
}

function x86(model: CoreModel, ids: string): StandIn[] {
  return ids.split(" ").map((id) => ({ id, name: id, model }));
}
