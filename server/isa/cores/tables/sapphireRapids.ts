import { coreTable } from "../model";
import { ICE_LAKE } from "./iceLake";
import { llvmModel, NOMINAL_FIGURES } from "./sources";

export const SAPPHIRE_RAPIDS = coreTable({
  ...ICE_LAKE,
  id: "sapphirerapids",
  name: "Sapphire Rapids",
  sources: [
    llvmModel("sapphirerapids", 22),
    "LLVM has no dividers for it. Here they are busy as long as the Ice Lake's.",
    NOMINAL_FIGURES,
  ],
  width: 6,
  pipes: {
    ...ICE_LAKE.pipes,
    I: { name: "integer pipe", ports: ["p0", "p1", "p5", "p6", "p10"] },
    L: { name: "load pipe", ports: ["p2", "p3", "p11"] },
    VA: { name: "floating-point add pipe", ports: ["p1", "p5"] },
  },
  scalablePipes: { V: "Z", VM: "Z", VA: "Z", VP: "VS" },
  timings: {
    ...ICE_LAKE.timings,
    vectorLoad: { latency: 8, pipes: { L: 1 } },
    gather: { latency: 30, pipes: { L: 8, V: 4 } },
    floatAdd: { latency: 3, pipes: { VA: 1 } },
    floatCompare: { latency: 3, pipes: { V0: 1 } },
    convertToGeneral: { latency: 7, pipes: { VM: 2 } },
    convertFromGeneral: { latency: 7, pipes: { VM: 1, VS: 1 } },
    transfer: { latency: 3, pipes: { V0: 1 } },
  },
});
