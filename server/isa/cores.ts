// Arm cores by their id register, MIDR_EL1.

export interface Core {
  /** As people write it: "Neoverse V1". */
  name: string;
  /** As in Arm's errata notices: "r1p1". */
  revision: string;
  /** Whether the core's design includes the Statistical Profiling Extension. Undefined for an unknown core. */
  hasSpe?: boolean;
}

/** By implementer and part number. */
const CORES = new Map<string, Omit<Core, "revision">>([
  ["41/d03", { name: "Cortex-A53", hasSpe: false }],
  ["41/d05", { name: "Cortex-A55", hasSpe: false }],
  ["41/d07", { name: "Cortex-A57", hasSpe: false }],
  ["41/d08", { name: "Cortex-A72", hasSpe: false }],
  ["41/d0b", { name: "Cortex-A76", hasSpe: false }],
  ["41/d0c", { name: "Neoverse N1", hasSpe: true }],
  ["41/d40", { name: "Neoverse V1", hasSpe: true }],
  ["41/d49", { name: "Neoverse N2", hasSpe: true }],
  ["41/d4f", { name: "Neoverse V2", hasSpe: true }],
  ["41/d84", { name: "Neoverse V3", hasSpe: true }],
  ["41/d8e", { name: "Neoverse N3", hasSpe: true }],
  ["48/d01", { name: "Kunpeng 920", hasSpe: true }],
  ["c0/ac3", { name: "AmpereOne", hasSpe: true }],
]);

export function coreOf(midr: number): Core {
  const field = (shift: number, bits: number): number => (midr >>> shift) & ((1 << bits) - 1);
  const [implementer, variant, part, revision] = [field(24, 8), field(20, 4), field(4, 12), field(0, 4)];
  const known = CORES.get(`${implementer.toString(16)}/${part.toString(16)}`);
  const unknown = {
    name: `Unknown core (implementer 0x${implementer.toString(16)}, part 0x${part.toString(16)})`,
  };
  return { ...(known ?? unknown), revision: `r${variant}p${revision}` };
}
