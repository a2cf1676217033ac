// The names of known accesses, from each compiler, for each architecture, and in each format of debug info.

import path from "node:path";
import { scratch } from "../support/files";
import { requires, run } from "../support/tools";
import { assertNames, sourcesOf } from "./cases";

const COMPILERS = {
  "gcc for x86-64": ["gcc", "g++"],
  "gcc for AArch64": ["aarch64-linux-gnu-gcc", "aarch64-linux-gnu-g++"],
  "clang for x86-64": ["clang-19", "clang++-19"],
  "clang for AArch64": ["clang-19 --target=aarch64-linux-gnu", "clang++-19 --target=aarch64-linux-gnu"],
};
const FLAGS = [
  "-O2 -gdwarf-5",
  "-O3 -gdwarf-5",
  "-O2 -gdwarf-4",
  "-O3 -gdwarf-4 -fno-pie -no-pie",
  "-O2 -g -gsplit-dwarf",
];

function check(source: string, command: string) {
  const cwd = scratch(sourcesOf(source, "sink.c"));
  run("sh", ["-ec", command], { cwd });
  return assertNames(path.join(cwd, "known"), source);
}

describe("names of known accesses", () => {
  for (const [title, [c, cpp]] of Object.entries(COMPILERS)) {
    describe(title, () => {
      requires("x86-64", "aarch64-linux-gnu-g++", cpp.split(" ")[0]);
      for (const flags of FLAGS)
        it(`in C with ${flags}`, () => check("known.c", `${c} ${flags} known.c sink.c -o known`));
      for (const flags of FLAGS.slice(0, 3))
        it(`in C++ with ${flags}`, () => check("known.cpp", `${cpp} ${flags} known.cpp -o known`));
    });
  }

  describe("rustc", () => {
    requires("rustc", "rust for arm64", "aarch64-linux-gnu-gcc");
    const arm = "--target aarch64-unknown-linux-gnu -C linker=aarch64-linux-gnu-gcc";
    for (const flags of ["-C opt-level=2", "-C opt-level=3", `-C opt-level=3 ${arm}`])
      it(`with ${flags}`, () => check("known.rs", `rustc -g ${flags} known.rs`));
  });

  describe("go", () => {
    requires("go");
    for (const architecture of ["amd64", "arm64"])
      it(`for ${architecture}`, () => check("known.go", `GOARCH=${architecture} go build -o known known.go`));
  });
});
