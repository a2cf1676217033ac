import { coreTable } from "../model";
import { llvmModel, NOMINAL_FIGURES } from "./sources";
import { ZEN_3 } from "./zen3";

export const ZEN_4 = coreTable({
  ...ZEN_3,
  id: "znver4",
  name: "Zen 4",
  sources: [
    llvmModel("znver4", 22),
    "Loads, moves, conversions and integer divides are those timed on a Zen 3.",
    NOMINAL_FIGURES,
  ],
  narrowPipes: { sets: ["V", "VM", "VA", "VS", "VL", "VW", "R"], bits: 256 },
  timings: { ...ZEN_3.timings, floatOther: { latency: 2, pipes: { VM: 1 } } },
});
