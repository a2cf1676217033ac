import { requires } from "../support/tools";
import { CASES, itExplains, NEEDS, QUICK_CASES } from "./cases";

/** These get no answer or a wrong one, in at least one flavour. */
const UNEXPLAINED = ["masked-sink.c", "median-patch.rs", "running-total.c", "visit-cells.cpp"];

const further = Object.keys(CASES).filter((name) => ![...QUICK_CASES, ...UNEXPLAINED].includes(name));

describe("explain, on synthetic recordings of further AArch64 builds", () => {
  requires(...NEEDS, "clang++-19", "go");
  further.filter((name) => !name.endsWith(".rs")).forEach(itExplains);

  describe("in Rust", () => {
    requires("rust for arm64");
    further.filter((name) => name.endsWith(".rs")).forEach(itExplains);
  });
});
