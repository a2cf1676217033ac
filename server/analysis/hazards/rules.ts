// Written by "npm run catalogue", from the files around this one.

import type { Rule } from "./rule";
import { pointerChase } from "./pointerChase";
import { missingLoad } from "./missingLoad";
import { unpredictableBranch } from "./unpredictableBranch";
import { falseDependency } from "./loops/falseDependency";
import { loopCarriedChain } from "./loops/loopCarriedChain";
import { dividerPressure } from "./loops/dividerPressure";
import { loadUse } from "./loops/loadUse";
import { storeForwarding } from "./storeForwarding";
import { loopInvariant } from "./loops/loopInvariant";
import { loopOverhead } from "./loops/loopOverhead";
import { loopAlignment } from "./loops/loopAlignment";
import { exclusiveAtomic } from "./exclusiveAtomic";
import { redundantBarrier } from "./redundantBarrier";
import { barrierForRelease } from "./barrierForRelease";
import { constantDivision } from "./constantDivision";
import { scalarBlockCopy } from "./scalarBlockCopy";
import { softwareCrc } from "./softwareCrc";
import { addressMode } from "./folding/addressMode";
import { fusableMultiply } from "./folding/fusableMultiply";
import { redundantExtension } from "./folding/redundantExtension";
import { immediateOperand } from "./folding/immediateOperand";

export const RULES: Rule[] = [
  pointerChase,
  missingLoad,
  unpredictableBranch,
  falseDependency,
  loopCarriedChain,
  dividerPressure,
  loadUse,
  storeForwarding,
  loopInvariant,
  loopOverhead,
  loopAlignment,
  exclusiveAtomic,
  redundantBarrier,
  barrierForRelease,
  constantDivision,
  scalarBlockCopy,
  softwareCrc,
  addressMode,
  fusableMultiply,
  redundantExtension,
  immediateOperand,
];
