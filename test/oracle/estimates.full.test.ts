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
const SVE = [`${GCC} -O3 -march=armv8.4-a+sve`, `${CLANG} -O2 -ffast-math -mcpu=neoverse-v1`];

describe("loop estimates are within 25% of llvm-mca's", () => {
  requires(GCC, "clang-19", "ld.lld-19", "llvm-mca-19");
  const loops = { "scalar and NEON": [], SVE: [] };
  before(async () => {
    loops["scalar and NEON"] = await kernelLoopsOf(SCALAR_AND_NEON);
    loops.SVE = (await kernelLoopsOf(SVE)).filter(({ path }) => path.some(({ text }) => /\bz\d/.test(text)));
  });

  for (const [core, kind] of [
    ["neoverse-n1", "scalar and NEON"],
    ["neoverse-v1", "scalar and NEON"],
    ["neoverse-v2", "scalar and NEON"],
    ["neoverse-v1", "SVE"],
    ["neoverse-v2", "SVE"],
  ]) {
    it(`for ${kind} loops on ${core}`, () => assertEstimatesAgree(core, loops[kind]));
  }
});
