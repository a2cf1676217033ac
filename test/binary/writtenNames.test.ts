import assert from "node:assert/strict";
import path from "node:path";
import { copiesOf } from "../../server/measure/calls/copies";
import { openProfile } from "../../server/measure/runs/openProfile";
import { placesOfSource } from "../../server/profile/lookup";
import { Profile } from "../../server/profile/profile";
import { chooseUnrecorded } from "../../server/profile/unrecorded";
import { ROOT, scratch } from "../support/files";
import { asmheatJson, codesOf, perfRecord, requires, run, sum } from "../support/tools";
import { scoreNames } from "./nameCases";

const RUST = "rustc --edition 2021 -g";
const BUILDS = [
  ["names.c", "gcc -g -O2 -fopenmp"],
  ["names.c", "clang-19 -g -O2 -funique-internal-linkage-names"],
  ["names.cpp", "g++ -std=c++20 -O2 -fopenmp"],
  ["names.cpp", "clang++-19 -std=c++20 -g -O2"],
  ["names.rs", `${RUST} -O`],
  ["names.rs", `${RUST} -Copt-level=1 -Csymbol-mangling-version=v0`],
  ["names.go", "go build -ldflags=-s"],
];

const sourceOf = (name: string) => path.join(ROOT, "test/fixtures/names", name);
const built = new Map<string, string>();

function build([name, command]: string[]) {
  const [tool, ...flags] = command.split(" ");
  if (!built.has(command)) {
    built.set(command, path.join(scratch(), "names"));
    run(tool, [...flags, "-o", built.get(command), sourceOf(name)]);
  }
  return built.get(command);
}

function withProgram<T>(file: string, use: (profile: Profile) => T) {
  const profile = Profile.ofProgram(file);
  try {
    return use(profile);
  } finally {
    profile.close();
  }
}

describe("finding a function by the name that its author wrote", () => {
  requires("perf", "x86-64", "gcc", "g++", "clang-19", "clang++-19", "ld.lld-19", "rustc", "go");
  const [gcc, , gxx, clangxx, rust, rustV0, go] = BUILDS;
  const probed = (how: string[], name: string) =>
    withProgram(build(how), (profile) => copiesOf(profile, { name }).map(({ label }) => label));

  for (const [name, command] of BUILDS) {
    it(`works for annotate, callers, diff and analyze after ${command}`, async () => {
      const { total, misses } = await scoreNames(sourceOf(name), build([name, command]));
      assert.deepEqual([total > 40, misses], [true, []]);
    });
  }

  it("probes a function but not its closures or wrappers, and a coroutine's body", () => {
    assert.deepEqual(probed(rust, "with_closure"), ["names::with_closure"]);
    assert.deepEqual(probed(rust, "crunch"), ["names::crunch::{{closure}}"]);
    assert.deepEqual(probed(rustV0, "Grid::serve"), ["<names::Grid<u8>>::serve::{closure#0}"]);
    assert.deepEqual(probed(gxx, "produce"), ["produce(unsigned long) [clone .actor]"]);
    assert.deepEqual(probed(clangxx, "produce"), ["produce(unsigned long) [clone .resume]"]);
    assert.deepEqual(probed(gcc, "parallel"), ["parallel"]);
    assert.deepEqual(probed(go, "Height"), ["main.Tree.Height"]);
    assert.deepEqual(probed(go, "Walk"), ["main.(*Tree).Walk"]);
  });

  it("analyzes the code that does the work, and not what sets it up", () => {
    const analyzed = (how: string[], name: string) =>
      withProgram(build(how), (profile) => chooseUnrecorded(profile, name).subject.label);
    assert.equal(analyzed(gcc, "parallel"), "parallel._omp_fn.0");
    assert.equal(analyzed(gxx, "produce"), "produce(unsigned long) [clone .actor]");
  });

  it("gives a function the heat after a marker within it", () => {
    const recording = perfRecord(path.join(scratch(), "perf.data"), [build(gcc)]);
    const byPerf = run("perf", ["script", "-i", recording, "-F", "ip,sym"]).match(/ (marked|a_marker)$/gm);
    const { instructions } = asmheatJson("annotate", [recording, "-f", "marked"]);
    assert.equal(sum(instructions.flatMap(({ samples }) => Object.values(samples))), byPerf.length);
  });

  it("says that folded functions share their code, and finds it from the source of either", async () => {
    const loop = "(unsigned long n) { unsigned long x = 1; while (n--) x = x * 33 + (x >> 7); return x; }";
    const cwd = scratch({
      "folded.c": `__attribute__((noinline)) unsigned long never_called${loop}
        __attribute__((noinline)) unsigned long really_hot${loop}
        int main(int c, char **v) { return c > 5 ? never_called(c) : really_hot(20000000L * c) == 1; }`,
    });
    run("clang-19", "-O1 -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all folded.c -o folded".split(" "), {
      cwd,
    });
    const recording = perfRecord(path.join(cwd, "perf.data"), [path.join(cwd, "folded")]);
    for (const [command, ...flags] of [["annotate", "-f", "really_hot"], ["annotate"]]) {
      const result = asmheatJson(command, [recording, ...flags]);
      const notes = result.problems.filter(({ code }) => code === "shared-code");
      assert.equal(notes.length, 1, codesOf(result).join());
      assert.match(notes[0].message, /^never_called shares its code with really_hot/);
    }
    const profile = await openProfile(recording);
    const [place] = placesOfSource(
      profile,
      { name: "really_hot", fileName: "folded.c" },
      [],
      profile.mainEvent,
    );
    assert.equal(place.host, profile.functions()[0]);
    profile.close();
  });
});
