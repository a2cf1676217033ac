import { LLVM_TOOLS } from "../oracle/llvmEffects";
import { requires } from "../support/tools";
import { checkAarch64Library } from "./aarch64Oracle";
import { checkX86Library } from "./x86Oracle";

describe("effects against LLVM and objdump", () => {
  requires("x86-64", "objdump", "aarch64-linux-gnu-gcc", ...LLVM_TOOLS);

  it("know 99.5% of libm for AArch64, and agree on all of that", () => checkAarch64Library("libm.so.6"));

  it("know 99.5% of libm for x86-64, and agree on all of that", () => checkX86Library("libm.so.6"));
});
