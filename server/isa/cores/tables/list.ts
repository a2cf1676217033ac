// Written by "npm run catalogue", from the files around this one.

import type { CoreModel } from "../model";
import { CORTEX_A53 } from "./cortexA53";
import { CORTEX_A55 } from "./cortexA55";
import { CORTEX_A72 } from "./cortexA72";
import { CORTEX_A76 } from "./cortexA76";
import { GENERIC_X86 } from "./genericX86";
import { ICE_LAKE } from "./iceLake";
import { NEOVERSE_N1 } from "./neoverseN1";
import { NEOVERSE_N2 } from "./neoverseN2";
import { NEOVERSE_N3 } from "./neoverseN3";
import { NEOVERSE_V1 } from "./neoverseV1";
import { NEOVERSE_V2 } from "./neoverseV2";
import { NEOVERSE_V3 } from "./neoverseV3";
import { SAPPHIRE_RAPIDS } from "./sapphireRapids";
import { SKYLAKE } from "./skylake";
import { ZEN_3 } from "./zen3";
import { ZEN_4 } from "./zen4";

export const TABLES: CoreModel[] = [
  CORTEX_A53,
  CORTEX_A55,
  CORTEX_A72,
  CORTEX_A76,
  GENERIC_X86,
  ICE_LAKE,
  NEOVERSE_N1,
  NEOVERSE_N2,
  NEOVERSE_N3,
  NEOVERSE_V1,
  NEOVERSE_V2,
  NEOVERSE_V3,
  SAPPHIRE_RAPIDS,
  SKYLAKE,
  ZEN_3,
  ZEN_4,
];
