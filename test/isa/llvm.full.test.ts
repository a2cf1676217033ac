import assert from "node:assert/strict";
import { LLVM_TOOLS } from "../oracle/llvmEffects";
import { requires } from "../support/tools";
import { checkAarch64Library, checkRandomWords } from "./aarch64Oracle";
import { checkX86Library, compareWithLlvm, everyOpcode, wrongSizes } from "./x86Oracle";

describe("effects against LLVM and objdump, in full", () => {
  requires("x86-64", "objdump", "aarch64-linux-gnu-gcc", ...LLVM_TOOLS);

  it("know 99.5% of libc for AArch64, and agree on all of that", () => checkAarch64Library("libc.so.6"));

  it("know 99.5% of libc for x86-64, and agree on all of that", () => checkX86Library("libc.so.6"));

  it("agree on random AArch64 words", checkRandomWords);

  it("agree on every x86-64 opcode that we know", async () => {
    const encodings = await everyOpcode();
    const { agreed, disagreements } = compareWithLlvm(encodings);
    assert.deepEqual(disagreements, []);
    assert.ok(agreed / encodings.length > 0.8);
    assert.deepEqual(wrongSizes(encodings), []);
  });
});
