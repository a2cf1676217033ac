import { coreTable } from "../model";
import { SKYLAKE } from "./skylake";
import { llvmModel, NOMINAL_FIGURES } from "./sources";

export const ICE_LAKE = coreTable({
  ...SKYLAKE,
  id: "icelake-server",
  name: "Ice Lake",
  sources: [
    llvmModel("icelake-server", 22),
    "It takes in 5 instructions a cycle. LLVM still gives it Skylake's slow integer divider, so it has the Sapphire Rapids's here.",
    NOMINAL_FIGURES,
  ],
  width: 5,
  waitsForDestination: [],
  pipes: {
    ...SKYLAKE.pipes,
    W: { name: "store pipe", ports: ["p4", "p9"] },
    VP: { name: "shuffle pipe", ports: ["p1", "p5"] },
  },
  scalablePipes: { V: "Z", VM: "Z", VP: "VS" },
  timings: {
    ...SKYLAKE.timings,
    divide: { latency: 15, pipes: { Q: 6 } },
    divide64: { latency: 18, pipes: { Q: 10 } },
    shuffle: { latency: 1, pipes: { VP: 1 } },
  },
});
