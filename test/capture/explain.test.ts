import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { createColors } from "picocolors";
import { DEFAULT_VIEW } from "../../server/api/profile";
import { Session } from "../../server/engine/session";
import { renderListing } from "../../server/report/listing/text";
import { newMachine } from "../runs/machine";
import { lineOf, PROGRAMS } from "../support/files";
import { CLI, requires, run, sum } from "../support/tools";

const SOURCE = path.join(PROGRAMS, "footprints.c");
describe("explaining a real recording", () => {
  requires("x86-64", "gcc", "g++", "clang-19", "perf");
  let machine, recorded;

  before(() => {
    machine = newMachine();
    run("gcc", ["-O2", "-g", SOURCE, "-o", "program"], machine.options);
    recorded = machine.json("record", "--", "./program");
  });
  const answersIn = (file) =>
    Object.fromEntries(machine.json("explain", file).answers.map((answer) => [answer.function, answer]));

  it("tells hits from misses in the same code, and charges the allocator to the line that calls it", () => {
    const { chase_small: small, chase_large: large, churn } = answersIn("perf.data");
    assert.deepEqual([small.cause, large.cause], ["chain", "memory"]);
    assert.deepEqual([churn.cause, churn.source.line], ["allocation", lineOf(SOURCE, "malloc(2000)")]);
  });

  it("is what record opens with, above its table, and has in its JSON", () => {
    assert.ok(recorded.answers.length > 1);
    assert.deepEqual(recorded.answers, machine.json("explain", "perf.data").answers);
    const args = [CLI, "record", "--no-keep", "-o", "again.data", "--", "./program"];
    const [opening] = run(process.execPath, args, machine.options).split(/^[\d,]+ samples of/m);
    assert.match(
      opening,
      /^\d+% of the run, in \w+ at footprints\.c:\d+\nWhy [^]*\nThen +\d+% of the run, in /m,
    );
  });

  it("keeps the run even if the reader of the answer has gone", () => {
    const { json, options } = newMachine();
    const script = '"$0" "$1" record --duration 0.3 -- "$2" 2>&1 | true';
    run("sh", ["-c", script, process.execPath, CLI, path.join(machine.options.cwd, "program")], options);
    assert.equal(json("runs").runs.length, 1);
  });

  it("lists each function as it does with all stacks read, where it puts them off", () => {
    const listingOf = async (name, putsOffStacks) => {
      const session = await Session.open({
        path: path.join(machine.options.cwd, "perf.data"),
        putsOffStacks,
      });
      const { id } = session.findFunction(name).function;
      await session.readStacksFor(name, DEFAULT_VIEW, {});
      const text = renderListing(await session.listing(id, DEFAULT_VIEW), {}, 100, createColors(false));
      return { text, hasRead: session.profile.callGraph() !== undefined };
    };
    return Promise.all(
      Object.entries({ chase_large: false, churn: true, main: true }).map(async ([name, hasRead]) =>
        assert.deepEqual(await listingOf(name, true), { ...(await listingOf(name, false)), hasRead }),
      ),
    );
  });

  it("counts each sample of a small function once, for the caller that caused it", () => {
    const { json, options } = newMachine();
    run("gcc", ["-O1", "-g", path.join(PROGRAMS, "smallCalls.c"), "-o", "program"], options);
    json("record", "--no-keep", "--", "./program");
    const { answers } = json("explain", "perf.data");
    const callsIn = (name) => answers.find((answer) => answer.cause === "calls" && answer.function === name);
    assert.ok(sum(answers.map(({ share }) => share)) <= 1 + 1e-9);
    assert.ok(callsIn("direct").gain && callsIn("nested").gain);
    assert.match(callsIn("direct").fix, /static inline/);
    assert.equal(callsIn("down").gain, null);
    assert.equal(json("explain", "perf.data", "-f", "leaf").answers[0].cause, "calls");
  });

  it("names inlined appends, and a function that one caller calls at many places", () => {
    const { json, options } = newMachine();
    run("g++", ["-O2", "-g", path.join(PROGRAMS, "busyWork.cpp"), "-o", "program"], options);
    const answersOf = (part) => json("record", "--no-keep", "--", "./program", part).answers;
    assert.match(answersOf("append")[0].summary, /goes to `push_back`/);
    // The caller has about as much time, so its own answer may come first.
    const repeated = answersOf("corners").find(({ summary }) => /calls `corner.*` at 6 places/.test(summary));
    assert.match(repeated?.function, /^cell/);
  });

  it("charges a call that stands in for an instruction to the build, unless it is made through a pointer", () => {
    const { json, options } = newMachine();
    run("clang-19", ["-O2", "-g", path.join(PROGRAMS, "rounding.c"), "-o", "program", "-lm"], options);
    const answersOf = (...args) => json("record", "--no-keep", "--", "./program", ...args).answers;
    const [direct, ...others] = answersOf();
    assert.deepEqual([direct.cause, direct.share > 0.9, others], ["build", true, []]);
    assert.match(direct.fix, /-msse4\.1/);
    assert.ok(answersOf("pointer").every(({ cause }) => cause !== "build"));
  });

  it("tells page faults from system calls, and counts them as the kernel does", () => {
    const { json, options } = newMachine();
    const source = path.join(PROGRAMS, "kernelWork.c");
    run("gcc", ["-O2", "-g", "-fno-builtin", source, "-o", "program"], options);
    const inKernel = (...args) =>
      json("record", "--no-keep", "--", "./program", ...args).answers.find(({ cause }) => cause === "kernel");
    const faulting = inKernel();
    const [, said] = /about ([\d,]+) page faults/.exec(faulting.evidence.join(" "));
    const counted = Number(fs.readFileSync(path.join(options.cwd, "faults.txt"), "utf8"));
    assert.ok(Math.abs(Number(said.replaceAll(",", "")) / counted - 1) < 0.2, `${said} against ${counted}`);
    assert.match(faulting.summary, /on page faults/);
    assert.deepEqual([faulting.function, faulting.source.line], ["touch", lineOf(source, "memset(fresh")]);
    assert.match(inKernel("x").summary, /on system calls\.$/);
  });

  it("sends the reader on to the callees of a function that has no time of its own", () => {
    const [{ summary, share }] = machine.json("explain", "perf.data", "-f", "main").answers;
    assert.match(summary, /functions that it calls, chiefly .*chase_large/);
    assert.ok(share > 0.5);
  });

  it("gives another program of the run one answer, and none about its code", () => {
    const { json } = newMachine();
    const script = `${path.join(machine.options.cwd, "program")}; head -c 150000000 /dev/zero | sha512sum`;
    const { answers } = json("record", "--no-keep", "--", "sh", "-c", script);
    const others = answers.filter(({ summary }) => summary.includes("another program"));
    assert.deepEqual(
      others.map(({ cause, function: name }) => [cause, name]),
      [["library", null]],
    );
    assert.match(others[0].summary, /sha512sum/);
    assert.ok(answers.some(({ cause }) => cause === "memory"));
  });

  it("goes into a dependency that has most of the time, and names the function that is inlined there", () => {
    const { json, options } = newMachine();
    const registry = path.join(options.cwd, ".cargo/registry/src");
    fs.mkdirSync(registry, { recursive: true });
    const helper =
      "static double sum(double *a) { double s = 0; for (int i = 0; i < 4000; i++) s += a[i]; return s; }";
    fs.writeFileSync(
      path.join(registry, "dep.c"),
      `${helper}\ndouble total(double *a) { return 2 * sum(a); }\n`,
    );
    const main =
      "double a[4000], total(double *);\nint main() { for (int i = 0; i < 1e5; i++) a[0] = total(a) / 4; }";
    fs.writeFileSync(path.join(options.cwd, "main.c"), main);
    run("gcc", ["-O2", "-g", "main.c", path.join(registry, "dep.c"), "-o", "program"], options);
    const [{ cause, source, evidence }] = json("record", "--no-keep", "--", "./program").answers;
    assert.deepEqual([cause, path.basename(source.file), source.line], ["chain", "dep.c", 1]);
    assert.match(evidence.join(" "), /in `sum`, which is inlined here\. This is the code of a dependency/);
  });

  it("gives the same answers from an export", () => {
    machine.json("runs", "export", "last", "-o", "run.asmheat");
    const [exported, original] = ["run.asmheat", "perf.data"].map((file) => answersIn(file).chase_large);
    assert.match(original.evidence.join(" "), /range over about/);
    assert.deepEqual(exported, original);
  });
});
