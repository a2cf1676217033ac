import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { tally } from "../oracle/compare";
import { lineOf, scratch } from "../support/files";
import { asmheat, asmheatJson, assertFails, codesOf, perfRecord, requires, run, sum } from "../support/tools";
import { assertWaits, PHASES } from "./phases";

/** Its system call is made from a function whose frame is found from the frame pointer, as in a libc that keeps those. */
const FRAMED = `#include <time.h>
__attribute__((noipa)) static void doze(struct timespec *time) {
  volatile char room[200];
  long result;
  __asm__ volatile("syscall" : "=a"(result) : "a"(35), "D"(time), "S"(0) : "rcx", "r11", "rbx", "r12", "memory");
  room[0] = result;
}
int main(void) {
  struct timespec time = {0, 400000000};
  doze(&time);
  return 0;
}`;

describe("a run over time", () => {
  requires("x86-64", "perf", "gcc");
  let cwd;
  before(() => {
    cwd = scratch({ "framed.c": FRAMED });
    run("gcc", ["-O2", "-g", "-pthread", PHASES, "-o", "phases"], { cwd });
    asmheatJson("record", ["--", "./phases"], { cwd });
  });
  const json = (command, ...args) => asmheatJson(command, ["perf.data", ...args], { cwd });

  it("is narrowed to the samples that perf gives for those times", () => {
    const file = perfRecord(path.join(cwd, "plain.data"), [path.join(cwd, "phases")]);
    const lines = run("perf", [
      "script",
      "-i",
      file,
      "--ns",
      "--show-task-events",
      "-F",
      "time,ip,sym",
    ]).split("\n");
    const start = parseFloat(lines.find((line) => line.includes("PERF_RECORD_COMM exec")));
    const samples = lines
      .filter((line) => / (load|steady)$/.test(line))
      .map((line) => ({ time: parseFloat(line) - start, name: line.split(" ").at(-1) }));
    for (const [range, from, to] of [
      ["0.2-1.2", 0.2, 1.2],
      ["1,1-", NaN],
      ["1.1 s - ", 1.1, Infinity],
      ["0-.15", 0, 0.15],
    ]) {
      if (Number.isNaN(from)) assertFails(["top", file, "--time", range], 2, /with a point and no comma/);
      else {
        const { functions } = asmheatJson("top", [file, "--time", range]);
        const ours = functions
          .filter(({ name }) => /^(load|steady)$/.test(name))
          .map(({ name, samples }) => [name, sum(Object.values(samples))]);
        assert.deepEqual(
          Object.fromEntries(ours),
          tally(
            samples.filter(({ time }) => time >= from && time < to),
            ({ name }) => name,
          ),
        );
      }
    }
    assertFails(["top", file, "--time", "90-99"], 1, /The run took only/);
    assert.ok(codesOf(asmheatJson("timeline", [file])).includes("waits-unwatched"));
  });

  it("has a timeline whose slices add up to the profile", () => {
    const [{ functions, lanes, seconds }, top] = [json("timeline"), json("top")];
    assert.deepEqual(
      functions
        .slice(0, 2)
        .map(({ name }) => name)
        .sort(),
      ["load", "steady"],
    );
    assert.equal(seconds, top.time.wall);
    assert.equal(sum(lanes[0].costs.flat()), top.events[0].period);
    assert.match(
      asmheat(["timeline", "perf.data"], { cwd }).stdout,
      /load \d+%\n[^]*asleep\n[^]*steady \d+%\n/,
    );
  });

  it("gives each wait its thread, length and line, also in a run that was exported", () => {
    assertWaits(json("timeline"), 0.25);
    asmheatJson("runs", ["export", "last", "-o", "run.asmheat"], { cwd });
    assert.deepEqual(asmheatJson("timeline", ["run.asmheat"], { cwd }).waits, json("timeline").waits);
  });

  it("answers for the chosen seconds alone", () => {
    const [asleep] = json("explain", "--time", "0.45-0.7").answers;
    assert.deepEqual(
      [asleep.cause, asleep.function, asleep.source.line],
      ["waiting", "nap", lineOf(PHASES, "the long nap")],
    );
    assert.equal(json("annotate", "--time", "0-0.25").function.name, "load");
    assert.ok(json("explain", "--time", "0-0.25").answers.every(({ cause }) => cause !== "waiting"));
  });

  it("finds the caller of a function that keeps a frame pointer, and keeps none of the stack", () => {
    run("gcc", ["-O2", "-g", "-fno-omit-frame-pointer", "-mno-red-zone", "framed.c", "-o", "framed"], {
      cwd,
    });
    asmheatJson("record", ["-o", "framed.data", "--env", "SECRET=kept-off-the-stack", "--", "./framed"], {
      cwd,
    });
    const bytes = fs.readFileSync(path.join(cwd, "framed.data"), "latin1");
    const [{ frames }] = JSON.parse(bytes.slice(bytes.lastIndexOf('{"time"'), -12)).waits.sites;
    assert.deepEqual(
      frames.slice(0, 3).map(([file]) => path.basename(file)),
      ["framed", "framed", "libc.so.6"],
    );
    assert.ok(!bytes.includes("kept-off-the-stack"));
  });
});
