// Arm cores by their id register, MIDR_EL1.

export interface Core {
  /** Its name as people write it: "Neoverse V1". */
  name: string;
  /** Its revision as Arm's errata notices write it: "r1p1". */
  revision: string;
  /** Whether the core's design includes the Statistical Profiling Extension. Undefined where we do not know. */
  hasSpe?: boolean;
  /** Whether SPE is known to give data sources in Arm's own codes. */
  hasArmSourceCodes?: boolean;
}

const NO_SPE = { hasSpe: false };
const SPE = { hasSpe: true };
const SPE_WITH_ARM_CODES = { hasSpe: true, hasArmSourceCodes: true };

/** The key is the implementer and the part number. */
const CORES: Partial<Record<string, Omit<Core, "revision">>> = {
  "41/d03": { name: "Cortex-A53", ...NO_SPE },
  "41/d04": { name: "Cortex-A35", ...NO_SPE },
  "41/d05": { name: "Cortex-A55", ...NO_SPE },
  "41/d07": { name: "Cortex-A57", ...NO_SPE },
  "41/d08": { name: "Cortex-A72", ...NO_SPE },
  "41/d09": { name: "Cortex-A73", ...NO_SPE },
  "41/d0a": { name: "Cortex-A75", ...NO_SPE },
  "41/d0b": { name: "Cortex-A76", ...NO_SPE },
  "41/d0d": { name: "Cortex-A77" },
  "41/d41": { name: "Cortex-A78" },
  "41/d46": { name: "Cortex-A510" },
  "41/d80": { name: "Cortex-A520" },
  "41/d47": { name: "Cortex-A710" },
  "41/d48": { name: "Cortex-X2" },
  "41/d4b": { name: "Cortex-A78C", ...SPE_WITH_ARM_CODES },
  "41/d4d": { name: "Cortex-A715", ...SPE_WITH_ARM_CODES },
  "41/d81": { name: "Cortex-A720", ...SPE_WITH_ARM_CODES },
  "41/d87": { name: "Cortex-A725", ...SPE_WITH_ARM_CODES },
  "41/d44": { name: "Cortex-X1", ...SPE_WITH_ARM_CODES },
  "41/d4c": { name: "Cortex-X1C", ...SPE_WITH_ARM_CODES },
  "41/d4e": { name: "Cortex-X3", ...SPE_WITH_ARM_CODES },
  "41/d82": { name: "Cortex-X4", ...SPE_WITH_ARM_CODES },
  "41/d85": { name: "Cortex-X925", ...SPE_WITH_ARM_CODES },
  "41/d0c": { name: "Neoverse N1", ...SPE_WITH_ARM_CODES },
  "41/d49": { name: "Neoverse N2", ...SPE_WITH_ARM_CODES },
  "41/d40": { name: "Neoverse V1", ...SPE_WITH_ARM_CODES },
  "41/d4f": { name: "Neoverse V2", ...SPE_WITH_ARM_CODES },
  "41/d84": { name: "Neoverse V3", ...SPE_WITH_ARM_CODES },
  "41/d8e": { name: "Neoverse N3", ...SPE },
  "41/d83": { name: "Neoverse V3AE", ...SPE_WITH_ARM_CODES },
  "41/d4a": { name: "Neoverse E1" },
  "41/d02": { name: "Cortex-A34", ...NO_SPE },
  "41/d06": { name: "Cortex-A65" },
  "41/d43": { name: "Cortex-A65AE" },
  "41/d0e": { name: "Cortex-A76AE", ...NO_SPE },
  "41/d42": { name: "Cortex-A78AE" },
  "41/d88": { name: "Cortex-A520AE" },
  "41/d89": { name: "Cortex-A720AE", ...SPE_WITH_ARM_CODES },
  "41/d15": { name: "Cortex-R82" },
  "3f/412": { name: "Rainier" },
  "6d/d49": { name: "Neoverse N2", ...SPE_WITH_ARM_CODES },
  "43/af": { name: "ThunderX2" },
  "50/0": { name: "X-Gene", ...NO_SPE },
  "51/c00": { name: "Falkor", ...NO_SPE },
  "48/d01": { name: "Kunpeng 920", ...SPE },
  "c0/ac3": { name: "AmpereOne", ...SPE },
};

/** These run no AArch64 code, so they need no table. The first Raspberry Pi has the ARM1176, and the second the Cortex-A7. */
const CORES_OF_32_BITS: Partial<Record<string, string>> = {
  "41/b76": "ARM1176",
  "41/c05": "Cortex-A5",
  "41/c07": "Cortex-A7",
  "41/c08": "Cortex-A8",
  "41/c09": "Cortex-A9",
  "41/c0f": "Cortex-A15",
  "41/c0e": "Cortex-A17",
  "41/d01": "Cortex-A32",
  "41/c14": "Cortex-R4",
  "41/c15": "Cortex-R5",
  "41/c17": "Cortex-R7",
  "41/c18": "Cortex-R8",
  "41/d13": "Cortex-R52",
  "41/d16": "Cortex-R52+",
  "41/c23": "Cortex-M3",
  "41/c24": "Cortex-M4",
  "41/c27": "Cortex-M7",
  "41/d20": "Cortex-M23",
  "41/d21": "Cortex-M33",
  "41/d22": "Cortex-M55",
  "41/d23": "Cortex-M85",
};

export function coreOf(midr: number): Core {
  const [implementer, part] = partOf(midr).split("/");
  const name = CORES_OF_32_BITS[partOf(midr)];
  const other = name
    ? { name, ...NO_SPE }
    : { name: `Unknown core (implementer 0x${implementer}, part 0x${part})` };
  return { ...(CORES[partOf(midr)] ?? other), revision: `r${fieldOf(midr, 20, 4)}p${fieldOf(midr, 0, 4)}` };
}

/** The implementer and part number, in hex: "41/d0c". */
export function partOf(midr: number): string {
  return `${fieldOf(midr, 24, 8)}/${fieldOf(midr, 4, 12)}`;
}

/** perf's CPU id is the MIDR in hexadecimal on Arm, and something else on other machines. */
export function parseMidr(cpuId: string | undefined): number | undefined {
  return cpuId !== undefined && /^0x[0-9a-f]{1,16}$/i.test(cpuId) ? Number(cpuId) : undefined;
}

function fieldOf(midr: number, shift: number, bits: number): string {
  return ((midr >>> shift) & ((1 << bits) - 1)).toString(16);
}
