// x86 cores by their CPUID, under LLVM's names.

/** The models of Intel's family 6. */
const INTEL: Record<string, number[]> = {
  sandybridge: [0x2a, 0x2d],
  ivybridge: [0x3a, 0x3e],
  haswell: [0x3c, 0x3f, 0x45, 0x46],
  broadwell: [0x3d, 0x47, 0x4f, 0x56],
  // Cascade Lake, and the desktop cores up to Comet Lake, have Skylake's pipeline.
  skylake: [0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6],
  "icelake-server": [0x6a, 0x6c, 0x7d, 0x7e],
  tigerlake: [0x8c, 0x8d],
  rocketlake: [0xa7],
  // Emerald Rapids differs only in its caches.
  sapphirerapids: [0x8f, 0xcf],
  graniterapids: [0xad, 0xae],
  alderlake: [0x97, 0x9a],
  raptorlake: [0xb7, 0xba, 0xbf],
  meteorlake: [0xaa, 0xac],
  arrowlake: [0xb5, 0xc5, 0xc6],
  lunarlake: [0xbd],
  sierraforest: [0xaf],
};

/** `cpuId` is as perf records it: "vendor,family,model,stepping". Undefined for a core that we do not know. */
export function x86CoreOf(cpuId: string): string | undefined {
  const [vendor, ...numbers] = cpuId.split(",");
  const [family, model] = numbers.map(Number);
  if (vendor === "GenuineIntel")
    return Object.keys(INTEL).find((id) => family === 6 && INTEL[id].includes(model));
  if (vendor !== "AuthenticAMD") return undefined;
  if (family === 0x17) return model < 0x30 ? "znver1" : "znver2";
  if (family === 0x19) return model < 0x10 || (model >= 0x20 && model < 0x60) ? "znver3" : "znver4";
  return family === 0x1a ? "znver5" : undefined;
}
