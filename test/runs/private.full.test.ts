import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { scratch } from "../support/files";
import { CURRENT_PERF, requires, run } from "../support/tools";
import { assertNoKernelAddress, exported, holding, SECRET, SOURCE } from "./exporting";
import { newMachine } from "./machine";

describe("an export of a recording that perf alone made", () => {
  requires("x86-64", "gcc", "perf", "perf-current", "root");

  const env = { ...process.env, FAKE_TOKEN: SECRET };
  let cwd;
  before(() => run("gcc", ["-O2", "-g", "p.c", "-o", "p"], { cwd: (cwd = scratch({ "p.c": SOURCE })) }));

  const RECORDINGS = {
    "stack copies and all registers": ["perf", "--call-graph", "dwarf", "-I", "-F", "2000"],
    "compression and no build ids": ["perf", "--call-graph", "dwarf", "-z", "-F", "2000"],
    "a pipe": ["perf", "-g", "--user-regs", "-d", "--phys-data", "-R", "-o", "-"],
    "a current perf": [CURRENT_PERF, "--call-graph", "dwarf", "-z", "-e", "page-faults", "-d", "-F", "2000"],
  };

  for (const [title, [perf, ...flags]] of Object.entries(RECORDINGS)) {
    it(`has the same heat, stacks and kernel names, from plain perf with ${title}`, async () => {
      const file = path.join(scratch(), "perf.data");
      const args = ["record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock", ...flags];
      const piped = run(perf, [...args, ...(flags.includes("-") ? [] : ["-o", file]), "./p"], {
        cwd,
        env,
        encoding: "buffer",
      });
      if (flags.includes("-")) fs.writeFileSync(file, piped);
      const { original, files, output } = await exported(file);
      assert.match(Object.keys(original.stacks).join("\n"), /do_syscall_64.*;libc.so.6 \w*access/);
      assert.deepEqual(holding(files, SECRET.slice(0, 8)), []);
      assertNoKernelAddress(files);

      // perf reads it too, and no view of it, or of the original, has a kernel address.
      const copy = path.join(scratch({ "perf.data": files["perf.data"] }), "perf.data");
      const count = (input) => run(perf, ["script", "-i", input, "-G", "-F", "tid,time"]).split("\n").length;
      assert.equal(count(copy), count(file));
      if (title !== "a pipe") return;
      for (const input of [file, output])
        for (const view of [
          ["report", input, "--format", "html", "-o", "-"],
          ["top", input, "--json"],
        ])
          assert.doesNotMatch(newMachine().text(...view).stdout, /ffff[0-9a-f]{12}|^$/);
    });
  }
});
