import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { cwd as here, record, useSshHost } from "../remote/sshHost";
import { scratch } from "../support/files";
import { asmheat, asmheatJson, codesOf, findTool, isRunning, requires, run } from "../support/tools";
import { copyOfProject, edit, filesIn } from "../tuning/projects";
import { compiledClasses, withDotNet } from "./managed";

const isTally = ({ name }) => /^tally\.Sums\.tally\(|^Tally\.Sums\.Tally\(/.test(name);
const tierOf = ({ name }) => /\[([^[\]#]*?)(?: #\d+)?\]$/.exec(name)[1];

describe("Java, on real JVMs", () => {
  requires("x86-64", "perf", "java", "javac", "java-25");
  let classes, options;
  before(() => (classes = compiledClasses()));
  beforeEach(() => (options = { cwd: scratch(), env: { ...process.env, TMPDIR: scratch({}, "my tmp") } }));
  afterEach(() => assert.deepEqual(fs.readdirSync(options.env.TMPDIR), []));

  for (const tool of ["java", "java-25"]) {
    it(`names the tiers that ${tool} says that it compiled`, () => {
      const java = fs.realpathSync(findTool(tool));
      const log = path.join(options.cwd, "log");
      const command = [java, `-Xlog:jit+compilation=debug:file=${log}`, "-cp", classes, "tally.Report"];
      const { functions, answers } = asmheatJson("record", ["--", ...command], options);
      const logged = [
        ...fs
          .readFileSync(log, "utf8")
          .matchAll(/\d+ (%?)[ s!bn]* (\d) +tally\.Sums::tally (?!.*not entrant)/g),
      ].map(([, osr, level]) => `${{ 1: "C1", 4: "C2" }[level] ?? `C1 tier ${level}`}${osr && " OSR"}`);
      const tiers = functions.filter(isTally).map(tierOf);
      assert.ok(
        tiers.length > 1 && tiers.every((tier) => logged.includes(tier)),
        `${tiers} against ${logged}`,
      );
      assert.deepEqual([tiers[0], answers[0].cause, answers[0].source.line], ["C2", "divider", 11]);
      assert.ok(functions.some(({ name }) => name === "Interpreter"));
    });
  }

  it("has its switches set behind a script too, beside the user's own, unless that is turned off", () => {
    const script = path.join(
      scratch({
        "go.sh": `#!/bin/sh\necho "$JAVA_TOOL_OPTIONS" > seen; java -cp '${classes}' tally.Report 3000`,
      }),
      "go.sh",
    );
    const recorded = (...flags) =>
      asmheatJson("record", ["--env", "JAVA_TOOL_OPTIONS=-Xss2m", ...flags, "--", script], options);
    const seen = () => fs.readFileSync(path.join(options.cwd, "seen"), "utf8");
    assert.ok(isTally(recorded().functions[0]));
    assert.match(seen(), /agentpath.* -Xss2m\n/);
    assert.ok(codesOf(recorded("--env", "ASMHEAT_RUNTIME_SWITCHES=0")).includes("jit-code-unnamed"));
    assert.equal(seen(), "-Xss2m\n");
  });

  for (const flags of [[], ["-Xrs", "-XX:+DisableAttachMechanism"]]) {
    it(`is left running when it is attached to, and ${flags.length > 0 ? "is not signalled if that would kill it" : "gets names"}`, async () => {
      const jvm = spawn("java", [...flags, "-cp", classes, "tally.Report", "99999999"], { stdio: "ignore" });
      try {
        await delay(1500);
        const top = asmheatJson("record", ["--pid", String(jvm.pid), "--duration", "1"], options);
        assert.ok(flags.length > 0 ? codesOf(top).includes("jvm-not-asked") : isTally(top.functions[0]));
        assert.ok(isRunning(jvm.pid));
      } finally {
        jvm.kill("SIGKILL");
        for (const file of [`perf-${jvm.pid}.map`, `.java_pid${jvm.pid}`])
          fs.rmSync(`/tmp/${file}`, { force: true });
      }
    });
  }

  it("is built by name, is never called unchanged after an edit, and gains what the answer said", () => {
    options.cwd = copyOfProject("java");
    const output = ["-o", path.join(scratch(), "perf.data")];
    const before = filesIn(options.cwd);
    const [{ gain }] = asmheatJson("record", [...output, "--target", "Report"], options).answers;
    assert.deepEqual(filesIn(options.cwd), before);
    edit(path.join(options.cwd, "src/main/java/tally/Sums.java"), "% buckets", "& (buckets - 1)");
    assert.match(
      asmheat(["record", ...output, "--target", "Report", "--verdict"], options).stdout,
      /compiled as it runs/,
    );
    const { verdict, ratio } = asmheatJson(
      "ab",
      [classes, compiledClasses(options.cwd)].map((each) => `java -cp '${each}' tally.Report`),
    );
    assert.ok(verdict === "faster" && 1 / ratio.value > gain.low, JSON.stringify([ratio, gain]));
  });

  for (const [kind, cause, ...flags] of [
    ["floatSum", "chain"],
    ["columns", "memory"],
    ["chase", "memory"],
    ["filter", "branch"],
    ["format", "library"],
    ["filter", "build", "-Xint"],
  ]) {
    it(`has ${kind} ${flags.join("")} explained as ${cause}`, () => {
      const command = ["java", ...flags, "-cp", classes, "kinds.Kinds", kind];
      assert.equal(
        asmheatJson("record", ["--duration", "4", "--", ...command], options).answers[0].cause,
        cause,
      );
    });
  }

  describe("over SSH", () => {
    requires("root", "sshd", "ssh", "gcc", "unshare");
    useSshHost();
    it("gets its assembly and lines, and leaves nothing on the host", async () => {
      const { answers } = await record("plain", "--", "java", "-cp", classes, "tally.Report", "5000");
      assert.deepEqual([answers[0].cause, answers[0].source.line], ["divider", 11]);
      assert.ok(fs.existsSync(path.join(here, "perf.data")));
    });
  });
});

describe("C#, on the real .NET", () => {
  requires("x86-64", "perf", "dotnet");
  let options;
  before(() => (options = { cwd: copyOfProject("dotnet"), env: withDotNet() }));
  const recorded = (...args) =>
    asmheatJson("record", ["-o", path.join(scratch(), "perf.data"), ...args], options);

  it("is built by name with no change to the project, and has the counts that perf gives by the runtime's own map", () => {
    const before = filesIn(options.cwd);
    assert.deepEqual(
      asmheatJson("targets", [], options).targets.map(({ name }) => name),
      ["Kinds", "Report"],
    );
    const { functions, answers } = recorded("--target", "Report");
    assert.deepEqual([isTally(functions[0]), answers[0].cause], [true, "divider"]);
    assert.deepEqual(filesIn(options.cwd), before);

    const [, assembly] = asmheatJson("runs", [], options).runs[0].command;
    const file = path.join(scratch(), "perf.data");
    const variables = [
      "DOTNET_PerfMapEnabled=1",
      "DOTNET_PerfMapStubGranularity=2",
      "DOTNET_EnableWriteXorExecute=0",
    ];
    run(
      "perf",
      [
        "record",
        "-N",
        "-k",
        "mono",
        "-e",
        "cpu-clock:u",
        "-o",
        file,
        "env",
        ...variables,
        "dotnet",
        assembly,
      ],
      options,
    );
    const lines = run("perf", ["script", "-i", file, "-F", "ip,sym"]).split("\n");
    const top = asmheatJson("top", [file]);
    for (const name of [`jit-${top.threads[0].pid}.dump`, `perf-${top.threads[0].pid}.map`])
      fs.rmSync(`/tmp/${name}`);
    const ours = top.functions.find(({ name }) => name.endsWith("Tally(ulong[], ulong) [Tier1]"));
    assert.equal(
      ours.samples["cpu-clock:u"],
      lines.filter((line) => /::Tally\(.*\[OptimizedTier1\]/.test(line)).length,
    );
  });

  it("is told when it is a debug build, also through its launcher and after the user's own build", () => {
    const cwd = path.join(copyOfProject("dotnet"), "Report");
    run("dotnet", ["build", "--disable-build-servers"], { ...options, cwd });
    const [{ cause, fix }] = recorded("--", path.join(cwd, "bin/Debug/net10.0/Report"), "3000").answers;
    assert.deepEqual([cause, /-c Release/.test(fix)], ["build", true]);
    assert.equal(
      asmheatJson("record", ["--target", "Report"], { ...options, cwd }).answers[0].cause,
      "divider",
    );
  });

  for (const [kind, cause] of [
    ["FloatSum", "chain"],
    ["Columns", "memory"],
    ["Chase", "memory"],
    ["Filter", "branch"],
    ["Format", "library"],
    ["Scale", "not-vectorised"],
  ]) {
    it(`has ${kind} explained as ${cause}`, () => {
      const { answers } = recorded("--target", "Kinds", "--", kind);
      assert.equal(answers[0].cause, cause, JSON.stringify(answers));
    });
  }
});
