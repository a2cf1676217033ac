import { coreTable } from "../model";
import { GENERIC_X86 } from "./genericX86";

export const ZEN_3 = coreTable({
  ...GENERIC_X86,
  id: "znver3",
  name: "Zen 3",
  sources: [...GENERIC_X86.sources, "That it renames memory was timed on one."],
  waitsForDestination: [],
  renamesMemory: true,
  hasAvx2: true,
});
