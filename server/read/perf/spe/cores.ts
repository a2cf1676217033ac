// What depends on the kind of core, which its MIDR register names: data source codes, and errata.

import { DATA_SOURCES } from "../../../api/spe";
import { coreOf } from "../../../isa/cores/ids";

export const UNNAMED_SOURCE = DATA_SOURCES.indexOf("unnamed");

/** The codes of Arm's own cores, in the order of `DATA_SOURCES`. Other vendors give them other meanings. */
const ARM_SOURCE_CODES = [0, 8, 9, 10, 11, 12, 13, 14];
export const NO_SOURCE_CODES: readonly number[] = [];

const FIRST_FIXED_N1 = "r4p1";

/** The data source codes of a core, in the order of `DATA_SOURCES`. Empty if we do not know them. */
export function sourceCodesOf(midr: number | undefined): readonly number[] {
  return midr !== undefined && coreOf(midr).hasArmSourceCodes ? ARM_SOURCE_CODES : NO_SOURCE_CODES;
}

/** Erratum 1694299. Older perf clears the revision, so an N1 of unknown revision counts too. */
export function mayOverSampleBranchTargets(midr: number): boolean {
  const { name, revision } = coreOf(midr);
  return name === "Neoverse N1" && revision < FIRST_FIXED_N1;
}
