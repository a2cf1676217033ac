// Written by "npm run catalogue", from the files around this one.

import type { CoreModel } from "../model";
import { CORTEX_A53 } from "./cortexA53";
import { CORTEX_A55 } from "./cortexA55";
import { CORTEX_A72 } from "./cortexA72";
import { CORTEX_A76 } from "./cortexA76";
import { GENERIC_X86 } from "./genericX86";
import { NEOVERSE_N1 } from "./neoverseN1";
import { NEOVERSE_N2 } from "./neoverseN2";
import { NEOVERSE_V1 } from "./neoverseV1";
import { NEOVERSE_V2 } from "./neoverseV2";

export const TABLES: CoreModel[] = [
  CORTEX_A53,
  CORTEX_A55,
  CORTEX_A72,
  CORTEX_A76,
  GENERIC_X86,
  NEOVERSE_N1,
  NEOVERSE_N2,
  NEOVERSE_V1,
  NEOVERSE_V2,
];
