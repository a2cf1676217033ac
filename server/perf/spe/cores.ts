// What depends on the kind of core, which its MIDR register names: data source codes, and errata.

/** Where a load's data came from. "unnamed" is a code whose meaning on that core we do not know. */
export const DATA_SOURCES = [
  ...["l1", "l2", "peer", "cluster", "systemCache", "peerCluster", "remote", "dram"],
  "unnamed",
] as const;
export type DataSource = (typeof DATA_SOURCES)[number];

export const UNNAMED_SOURCE = DATA_SOURCES.indexOf("unnamed");

/** The codes of Arm's own cores, in the order of `DATA_SOURCES`. Other vendors give them other meanings. */
const ARM_SOURCE_CODES = [0, 8, 9, 10, 11, 12, 13, 14];

const IMPLEMENTER_ARM = 0x41;
const NEOVERSE = { n1: 0xd0c, n2: 0xd49, v1: 0xd40, v2: 0xd4f, v3: 0xd84 };
const CORTEX_A = { a78c: 0xd4b, a715: 0xd4d, a720: 0xd81, a725: 0xd87 };
const CORTEX_X = { x1: 0xd44, x1c: 0xd4c, x3: 0xd4e, x4: 0xd82, x925: 0xd85 };
const PARTS_WITH_ARM_CODES = [NEOVERSE, CORTEX_A, CORTEX_X].flatMap((family) => Object.values(family));

/** r4p1, as `revisionOf` gives it. */
const FIRST_FIXED_N1 = 0x41;

/** The data source codes of a core, in the order of `DATA_SOURCES`. Empty if we do not know them. */
export function sourceCodesOf(midr: number | undefined): readonly number[] {
  return midr !== undefined && PARTS_WITH_ARM_CODES.includes(armPartOf(midr)) ? ARM_SOURCE_CODES : [];
}

/** Erratum 1694299. Older perf clears the revision, so an N1 of unknown revision counts too. */
export function mayOverSampleBranchTargets(midr: number): boolean {
  return armPartOf(midr) === NEOVERSE.n1 && revisionOf(midr) < FIRST_FIXED_N1;
}

/** perf's CPU id is the MIDR in hexadecimal on Arm, and something else on other machines. */
export function parseMidr(cpuId: string | undefined): number | undefined {
  return cpuId !== undefined && /^0x[0-9a-f]{1,16}$/i.test(cpuId) ? Number(cpuId) : undefined;
}

function armPartOf(midr: number): number {
  return midr >>> 24 === IMPLEMENTER_ARM ? (midr >>> 4) & 0xfff : 0;
}

/** The major revision in one hexadecimal digit, and the minor in the next. */
function revisionOf(midr: number): number {
  return ((midr >>> 16) & 0xf0) | (midr & 0xf);
}
