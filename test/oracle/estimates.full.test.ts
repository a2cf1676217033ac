import { requires } from "../support/tools";
import { assertEstimatesAgree, kernelLoopsOf } from "./mca";

const GCC = "aarch64-linux-gnu-gcc";
const CLANG = "clang-19 --target=aarch64-linux-gnu";
const SCALAR_AND_NEON = [
  `${GCC} -O2`,
  `${GCC} -O3 -ffast-math`,
  `${CLANG} -Os -fno-vectorize`,
  `${CLANG} -O2`,
];
const X86 = [
  "gcc -O2",
  "gcc -O3 -ffast-math -march=x86-64-v3",
  "clang-19 -Os -fno-vectorize",
  "clang-19 -O2 -march=x86-64-v3",
];
const SVE = [`${GCC} -O3 -march=armv8.4-a+sve`, `${CLANG} -O2 -ffast-math -mcpu=neoverse-v1`];

describe("loop estimates are within 25% of llvm-mca's", () => {
  requires(GCC, "clang-19", "ld.lld-19", "llvm-mca-19", "llvm-mca-22", "x86-64", "gcc");
  const loops = { "scalar and NEON": [], SVE: [], x86: [] };
  before(async () => {
    loops["scalar and NEON"] = await kernelLoopsOf(SCALAR_AND_NEON);
    loops.x86 = await kernelLoopsOf(X86);
    loops.SVE = (await kernelLoopsOf(SVE)).filter(({ path }) => path.some(({ text }) => /\bz\d/.test(text)));
  });

  for (const [core, kind, version, least] of [
    ["neoverse-n1", "scalar and NEON"],
    ["neoverse-v1", "scalar and NEON"],
    ["neoverse-v2", "scalar and NEON"],
    ["neoverse-v1", "SVE"],
    ["neoverse-v2", "SVE"],
    ["neoverse-n2", "scalar and NEON", 22, 0.85],
    ["neoverse-n3", "scalar and NEON", 22, 0.85],
    ["neoverse-v3", "scalar and NEON", 22],
    ["neoverse-n3", "SVE", 22],
    ["neoverse-v3", "SVE", 22],
    ["skylake", "x86", 22, 0.85],
    ["znver3", "x86", 22, 0.75],
    ["znver4", "x86", 22, 0.75],
    ["icelake-server", "x86", 22, 0.75],
    ["sapphirerapids", "x86", 22, 0.55],
  ]) {
    it(`for ${kind} loops on ${core}`, () => assertEstimatesAgree(core, loops[kind], version, least));
  }
});
