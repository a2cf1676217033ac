import { coreTable } from "../model";
import { NEOVERSE_V2 } from "./neoverseV2";
import { llvmModel, LLVM_22_WIDTH, NOMINAL_FIGURES } from "./sources";

export const NEOVERSE_V3 = coreTable({
  ...NEOVERSE_V2,
  id: "neoverse-v3",
  name: "Neoverse V3",
  parts: ["41/d84"],
  sources: [
    llvmModel("neoverse-v3", 22),
    LLVM_22_WIDTH,
    "Store forwarding is taken to be the V2's.",
    NOMINAL_FIGURES,
  ],
  width: 10,
  microOpWidth: 10,
  pipes: {
    ...NEOVERSE_V2.pipes,
    B: { name: "branch pipe", ports: ["b0", "b1", "b2"] },
    I: { name: "integer pipe", ports: ["s0", "s1", "s2", "s3", "s4", "s5", "m0", "m1"] },
    L01: { name: "store pipe", ports: ["l0", "w"] },
  },
  timings: {
    ...NEOVERSE_V2.timings,
    loadPair: { latency: 4, pipes: { L: 1 }, microOps: 2 },
    vectorLoadPair: { latency: 6, pipes: { L: 1 }, microOps: 3 },
    quadPairStore: { latency: 2, pipes: { L01: 0.5, V01: 1 }, microOps: 3 },
    countElements: { latency: 1, pipes: { I: 1 } },
    multiplyAdd: { latency: 2, pipes: { M: 1 } },
    scatter: { latency: 4, pipes: { L01: 6, V01: 6 } },
    floatDivide: { latency: 8, pipes: { V1: 1 } },
    floatDivide64: { latency: 13, pipes: { V1: 1 } },
    vectorDivide: { latency: 11, pipes: { V1: 4 } },
    vectorDivide64: { latency: 14, pipes: { V1: 2 } },
    squareRoot: { latency: 8, pipes: { V1: 1 } },
    squareRoot64: { latency: 13, pipes: { V1: 1 } },
    vectorSquareRoot: { latency: 11, pipes: { V1: 4 } },
    vectorSquareRoot64: { latency: 14, pipes: { V1: 2 } },
    vectorShift: { latency: 2, pipes: { V: 1 } },
    vectorAccumulate: { latency: 4, pipes: { V: 1 }, fromAddend: 1 },
    vectorPredicate: { latency: 2, pipes: { V0: 1 } },
    predicate: { latency: 1, pipes: { M: 1 } },
  },
});
