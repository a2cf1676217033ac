// estimates.full.test.ts has more compilers and cores.

import { requires } from "../support/tools";
import { assertEstimatesAgree, kernelLoopsOf } from "./mca";

const GCC = "aarch64-linux-gnu-gcc";

describe("loop estimates", () => {
  requires(GCC, "ld.lld-19", "llvm-mca-19");

  it("are within 25% of llvm-mca's, for what gcc builds on Neoverse N1", async () =>
    assertEstimatesAgree("neoverse-n1", await kernelLoopsOf([`${GCC} -O2`, `${GCC} -O3 -ffast-math`])));
});
