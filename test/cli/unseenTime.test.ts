import assert from "node:assert/strict";
import path from "node:path";
import { PROGRAMS, scratch } from "../support/files";
import { asmheat, asmheatJson, CLI, perfRecord, requires, run } from "../support/tools";

const text = (...args) => run(process.execPath, [CLI, ...args]);
const firstParagraph = (output) => output.split("\n\n")[0].replace(/\n(; )?/g, " ");

describe("time that samples do not show, in real runs", () => {
  requires("perf", "gcc");
  let program, folder;
  const record = (mode) => {
    const file = path.join(folder, `${mode}.data`);
    return {
      file,
      output: text("record", "--no-keep", "--call-graph", "none", "-o", file, "--", program, mode),
    };
  };

  before(() => {
    folder = scratch();
    program = path.join(folder, "idle");
    run("gcc", ["-O1", "-g", path.join(PROGRAMS, "idle.c"), "-o", program]);
  });

  it("says first, on every screen, that a program lived in the kernel", () => {
    const { file, output } = record("kernel");
    const claim =
      /Time: .* wall, .* user, .* system\. .*[6-9]\d% of the CPU time was spent in the kernel.*strace/;
    assert.match(firstParagraph(output), claim);
    assert.match(firstParagraph(text("annotate", file, "-f", "work")), claim);
    assert.match(text("report", file, "--format", "md").replaceAll("\\", "").split("\n## ")[0], claim);
    const { time, ending, problems } = asmheatJson("top", [file]);
    assert.ok(
      time.system > 2 * time.user && time.user + time.system > 0.35 && time.wall > 0.35,
      JSON.stringify(time),
    );
    assert.deepEqual([ending, problems.at(-1).code], [{ kind: "exited", status: 0 }, "time-not-shown"]);
  });

  it("says that a program slept, or that it cannot tell which where perf alone recorded", () => {
    assert.match(
      firstParagraph(record("sleep").output),
      /^Time: .* least [7-9]\d% of the run was spent off the CPU/,
    );
    const plain = perfRecord(path.join(folder, "plain.data"), [program, "sleep"]);
    assert.match(
      firstParagraph(text("top", plain)),
      /^Time: [^,]* wall\. .* [7-9]\d% .* in the kernel or off the CPU/,
    );
    assert.deepEqual([asmheatJson("top", [plain]).time.user], [null]);
  });

  it("claims nothing of the time that perf was told to leave out", () => {
    const late = perfRecord(path.join(folder, "late.data"), [program, "sleep"], ["-D", "20"]);
    assert.doesNotMatch(text("top", late), /Time:/);
  });

  it("says once that the program crashed, also when the file is opened later", () => {
    const { stdout, stderr } = asmheat(["top", record("crash").file]);
    assert.match(stdout, /^The program crashed or was killed \(SIGABRT\)/);
    assert.doesNotMatch(stderr, /crashed/);
  });
});
