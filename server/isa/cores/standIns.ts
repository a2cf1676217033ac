// Cores that have no table of their own, and the nearest one that has.

import type { CoreModel } from "./model";
import { CORTEX_A53 } from "./tables/cortexA53";
import { CORTEX_A55 } from "./tables/cortexA55";
import { CORTEX_A72 } from "./tables/cortexA72";
import { CORTEX_A76 } from "./tables/cortexA76";
import { GENERIC_X86 } from "./tables/genericX86";
import { ICE_LAKE } from "./tables/iceLake";
import { NEOVERSE_N1 } from "./tables/neoverseN1";
import { NEOVERSE_N2 } from "./tables/neoverseN2";
import { NEOVERSE_N3 } from "./tables/neoverseN3";
import { NEOVERSE_V1 } from "./tables/neoverseV1";
import { NEOVERSE_V2 } from "./tables/neoverseV2";
import { NEOVERSE_V3 } from "./tables/neoverseV3";
import { SAPPHIRE_RAPIDS } from "./tables/sapphireRapids";
import { SKYLAKE } from "./tables/skylake";
import { ZEN_3 } from "./tables/zen3";
import { ZEN_4 } from "./tables/zen4";

interface StandIn {
  /** LLVM's name. */
  id: string;
  /** An Arm core has the name that `ids.ts` gives it. */
  name: string;
  /** The nearest table, given the features of the core that it stands in for. */
  model: CoreModel;
}

/** All three bit counts waited for their destination. */
const BEFORE_SKYLAKE = { ...SKYLAKE, hasAvx2: false, waitsForDestination: ["popcnt", "lzcnt", "tzcnt"] };
const BEFORE_ZEN_3 = { ...ZEN_3, renamesMemory: false };

export const STAND_INS: StandIn[] = [
  ...arm(CORTEX_A53, "Cortex-A34", "Cortex-A35"),
  ...arm(CORTEX_A55, "Cortex-A510", "Cortex-A520", "Cortex-A520AE", "Cortex-R82"),
  ...arm(CORTEX_A55, "Cortex-A65", "Cortex-A65AE", "Neoverse E1"),
  ...arm(CORTEX_A72, "Cortex-A57", "Cortex-A73", "Falkor"),
  ...arm({ ...CORTEX_A72, hasLse: true }, "Cortex-A75"),
  { id: "xgene1", name: "X-Gene", model: { ...CORTEX_A72, hasCrc: false } },
  ...arm(CORTEX_A76, "Cortex-A76AE", "Cortex-A77"),
  ...arm(NEOVERSE_N1, "Rainier"),
  { id: "tsv110", name: "Kunpeng 920", model: NEOVERSE_N1 },
  { id: "thunderx2t99", name: "ThunderX2", model: NEOVERSE_N1 },
  { id: "ampere1", name: "AmpereOne", model: NEOVERSE_N2 },
  ...arm(NEOVERSE_N2, "Cortex-A78", "Cortex-A78AE", "Cortex-A78C", "Cortex-A710", "Cortex-A715"),
  ...arm(NEOVERSE_N3, "Cortex-A720", "Cortex-A720AE", "Cortex-A725"),
  ...arm(NEOVERSE_V1, "Cortex-X1", "Cortex-X1C"),
  ...arm(NEOVERSE_V2, "Cortex-X2", "Cortex-X3"),
  ...arm(NEOVERSE_V3, "Neoverse V3AE", "Cortex-X4", "Cortex-X925"),
  ...x86(BEFORE_SKYLAKE, "sandybridge ivybridge haswell broadwell"),
  ...x86(SKYLAKE, "skylake-avx512 cascadelake cooperlake"),
  ...x86(ICE_LAKE, "icelake-client tigerlake rocketlake sierraforest"),
  ...x86(SAPPHIRE_RAPIDS, "emeraldrapids graniterapids alderlake raptorlake meteorlake arrowlake lunarlake"),
  ...x86(BEFORE_ZEN_3, "znver1 znver2"),
  ...x86(ZEN_4, "znver5"),
  ...x86(GENERIC_X86, "x86-64-v2 x86-64-v3 x86-64-v4"),
];

function arm(model: CoreModel, ...names: string[]): StandIn[] {
  return names.map((name) => ({ id: name.toLowerCase().replace(" ", "-"), name, model }));
}

function x86(model: CoreModel, ids: string): StandIn[] {
  return ids.split(" ").map((id) => ({ id, name: id, model }));
}
