import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { EDITOR_TOOLS, startEditor, watchEditor } from "../editor/rig";
import { tally } from "../oracle/compare";
import { parsePerfScript, PERF_SCRIPT_FLAGS, symbolAddresses } from "../oracle/oracles";
import { buildCalls, ourStacks } from "../stacks/support";
import { copyOfExample } from "../support/files";
import { CALLS_SOURCES, probeGroups } from "../support/probes";
import { codesOf, eventually, requires, run, startAsmheat } from "../support/tools";
import { fakeSpe, GUEST_NEEDS, startGuest } from "./guest";

/** Enough for samples in the hot loop even where a fast machine runs the emulator. */
const ROUNDS = "6";

describe("an emulated arm64 host", function () {
  requires("x86-64", ...GUEST_NEEDS);
  this.timeout(600_000);
  // The guest's cycles are the host's time, so a busy host distorts its profiles. The reporter names each second try.
  this.retries(1);
  let guest, folder;

  const attempt = (command, alias, ...args) =>
    startAsmheat([command, "--json", ...guest.client.flags(alias), ...args], { cwd: folder }).result;
  async function json(...args) {
    const { status, stdout, stderr } = await attempt(...args);
    assert.equal(status, 0, stderr);
    return JSON.parse(stdout);
  }
  const leftovers = () =>
    guest.client
      .ssh("graviton", "ls /tmp")
      .split("\n")
      .filter((name) => name.startsWith("asmheat"));

  /** What the guest's own perf counts at each address of a function. The uploaded program is put back for it. */
  function guestCounts(recording: string, symbol: string) {
    const [program] = /\/tmp\/asmheat-run-\w+\/program\/grid/.exec(fs.readFileSync(recording, "latin1"));
    guest.client.ssh("graviton", `mkdir -p ${path.dirname(program)} && cat > ${program}`, {
      input: fs.readFileSync(path.join(folder, "grid")),
    });
    const script = `cat > /root/perf.data && perf script -i /root/perf.data ${PERF_SCRIPT_FLAGS.join(" ")} && rm -r ${path.dirname(path.dirname(program))}`;
    const samples = parsePerfScript(
      guest.client.ssh("graviton", script, { input: fs.readFileSync(recording) }),
    ).filter((sample) => sample.symbol === symbol);
    const start = symbolAddresses(path.join(folder, "grid")).get(symbol);
    const addressOf = ({ offset }) => `0x${(start + offset).toString(16)}`;
    assert.ok(samples.length > 20, "too few samples");
    return { samples: tally(samples, addressOf), periods: tally(samples, addressOf, ({ period }) => period) };
  }

  before(async () => {
    folder = copyOfExample();
    run("aarch64-linux-gnu-gcc", ["-g", "-O2", "-fno-tree-vectorize", "grid.c", "-o", "grid"], {
      cwd: folder,
    });
    guest = await startGuest(["perf-current"]);
  });
  after(() => guest?.stop());

  it("has its core, counters and lack of SPE reported by the doctor", async () => {
    const checkup = await json("doctor", "graviton");
    const { core, events, spe, mode, perf, kernel } = checkup;
    assert.deepEqual(
      { core, events, spe, mode },
      { core: "Neoverse N1", events: ["cycles"], spe: false, mode: "counters" },
    );
    assert.equal(`${perf}\n${kernel}\n`, guest.client.ssh("graviton", "perf --version; uname -r"));
    assert.equal(
      checkup.counters,
      Number(/(\d+) counters available/.exec(guest.client.ssh("graviton", "busybox dmesg"))[1]),
    );
    assert.deepEqual(codesOf(checkup), ["events-missing", "spe-not-described"]);
  });

  it("tells a user who is not root about the paranoid level, and changes nothing", async () => {
    const checkup = await json("doctor", "as-user");
    assert.deepEqual([checkup.mode, codesOf(checkup)[0]], [null, "paranoid"]);
    assert.match(
      (await attempt("record", "as-user", "--upload", "--", "./grid")).stderr,
      /paranoid is 3.*sysctl kernel\.perf_event_paranoid=2.*--sudo/,
    );
    assert.equal(guest.client.ssh("graviton", "cat /proc/sys/kernel/perf_event_paranoid"), "3\n");
  });

  it("counts and records with a current perf, which drops the events that the PMU lacks", async () => {
    const flags = ["--perf", "perf-current"];
    const counting = [...flags, "-r", "1", "--warmup", "0", "-e", "duration_time,cycles,instructions"];
    const { counters } = await json("stat", "graviton", ...counting, "--", "sleep", "0.1");
    assert.deepEqual(
      counters.map(({ mean, unit }) => [mean && mean > 1e5, unit]),
      [
        [true, "ns"],
        [true, ""],
        [null, ""],
      ],
    );
    assert.match((await attempt("stat", "as-user", ...counting, "--", "true")).stderr, /paranoid is 3/);
    const top = await json("record", "graviton", ...flags, "--upload", "--", "./grid", "1");
    assert.deepEqual([top.functions[0].name, top.events.length], ["sum_by_columns", 1]);
    assert.deepEqual(codesOf(top), ["events-missing"]);
  });

  it("records with sudo when asked to, and never waits for its password", async () => {
    const top = await json("record", "as-user", "--sudo", "--upload", "--", "./grid", "1");
    assert.equal(top.functions[0].name, "sum_by_columns");
    assert.deepEqual(leftovers(), []);
    assert.match(
      (await attempt("record", "as-guest", "--sudo", "--", "true")).stderr,
      /sudo does not work without a password/,
    );
  });

  it("gives the counts of the guest's perf for a cross-built program", async () => {
    const { instructions, events, architecture, problems } = await json(
      "record",
      "graviton",
      "--upload",
      "-f",
      "sum_by_columns",
      "--",
      "./grid",
      ROUNDS,
    );
    assert.deepEqual(
      [architecture, events.length, events[0].precise, codesOf({ problems })[0]],
      ["aarch64", 1, false, "events-missing"],
    );
    assert.match(events[0].name, /^cycles/);
    const ours = tally(
      instructions,
      ({ address }) => address,
      ({ samples }) => samples[events[0].name],
    );
    assert.deepEqual(ours, guestCounts(path.join(folder, "perf.data"), "sum_by_columns").samples);
  });

  it("finds a leaf function's caller, by frame pointers and by copies of the stack", async () => {
    const program = buildCalls("aarch64-linux-gnu-gcc");
    for (const method of ["fp", "dwarf"]) {
      const flags = ["--call-graph", method, "-F", "200", "-o", "stacks.data", "--upload"];
      const { stacks } = await json("record", "graviton", ...flags, "--", program, "15000000");
      assert.equal(stacks.method, method);
      const all = await ourStacks(path.join(folder, "stacks.data"));
      const callers = (leaf) =>
        new Set(all.filter((names) => names[0] === leaf).map((names) => names.slice(1, 3).join()));
      assert.deepEqual(callers("bare_leaf"), new Set(["hidden,main"]));
      assert.deepEqual(
        callers("work"),
        new Set(["light,main", "heavy,main", "recurse,recurse", "finish,ends_in_call"]),
      );
    }
  });

  it("refuses to upload a program for another architecture", async () => {
    assert.match(
      (await attempt("record", "graviton", "--upload", "--", "/bin/true")).stderr,
      /built for x86_64, but the host is aarch64/,
    );
  });

  describe("counting", () => {
    const calls = (alias, name, mode, ...flags) =>
      json("calls", alias, "-f", name, ...flags, "--upload", "--", "./calls", mode);
    const probes = () => probeGroups(guest.client.ssh("graviton", "cat /sys/kernel/tracing/uprobe_events"));

    before(() =>
      run(
        "aarch64-linux-gnu-gcc",
        ["-g", "-O2", "-pthread", path.join(CALLS_SOURCES, "calls.c"), "-o", "calls"],
        { cwd: folder },
      ),
    );
    afterEach(() => assert.deepEqual([probes(), leftovers()], [[], []]));

    it("counts cycles by any name, and gives no number for what the PMU lacks", async () => {
      const flags = [
        "-r",
        "2",
        "--topdown",
        "-e",
        "cycles,CPU_CYCLES,instructions,L1D_CACHE_REFILL",
        "--upload",
      ];
      const { counters, topDown, cpu } = await json(
        "stat",
        "graviton",
        ...flags,
        "--",
        "./calls",
        "two-speeds",
      );
      const [cycles, armCycles, ...absent] = counters.slice(0, 4);
      assert.ok(
        cycles.min > 1e6 && Math.abs(armCycles.mean / cycles.mean - 1) < 0.1,
        JSON.stringify(counters),
      );
      assert.deepEqual(
        absent.map(({ status, mean }) => [status, mean]),
        [
          ["not-supported", null],
          ["unconfirmed", null],
        ],
      );
      assert.deepEqual([cpu, topDown.metrics.map(({ percent }) => percent)], ["Neoverse N1", [null, null]]);
    });

    it("measures calls in cycles, on every thread", async () => {
      const { unit, threads, min, bias, unfinished } = await calls("graviton", "lasts", "threads");
      assert.deepEqual(
        [unit, threads.map(({ calls }) => calls), unfinished, bias.calls],
        ["cycles", [30, 20, 10], 0, 2000],
      );
      assert.ok(min > 0 && bias.median > 0);
    });

    it("needs root for probes, and uses sudo when asked to", async () => {
      assert.match(
        (await attempt("calls", "as-user", "-f", "lasts", "--upload", "--", "./calls")).stderr,
        /only root may set uprobes.*--sudo/,
      );
      assert.match(
        (await attempt("stat", "as-user", "--", "true")).stderr,
        /Cannot count events.*paranoid is 3/,
      );
      const result = await calls("as-user", "ends_in_jump", "two-speeds", "--sudo", "--clock", "time");
      assert.deepEqual(
        [result.unit, result.returns, result.calls, result.min >= 50_000],
        ["ns", "callers", 100, true],
      );
    });
  });

  describe("in VS Code", () => {
    requires(...EDITOR_TOOLS);
    let editor, workbench;

    before(async () => {
      guest.client.addHost("new-graviton", guest.port, undefined);
      editor = await startEditor({ settings: { "asmheat.sshConfig": guest.client.config } });
      workbench = await editor.open(folder);
      workbench.page.setDefaultTimeout(180_000);
      await workbench.openFromExplorer("grid.c");
    });
    watchEditor(() => workbench);
    after(() => editor?.stop());

    it("asks about the host key, profiles a cross-built function, and paints the guest perf's numbers", async function () {
      // The answers are remembered, so a second try would wait in vain for the questions.
      this.retries(0);
      await workbench.rightClick("sum += mix(cell);", "Profile Function");
      await workbench.pick("On a host over SSH");
      await workbench.pick("new-graviton");
      await workbench.pick("Upload a program");
      await workbench.page.getByPlaceholder("The program to upload").waitFor();
      await workbench.pick("grid");
      await workbench.answer("Arguments for grid", ROUNDS);
      await workbench.answer("builds it on this machine", "touch built-here");
      await workbench.page.locator(".monaco-dialog-box", { hasText: /SHA256:/ }).waitFor();
      await workbench.screenshot("host key");
      await workbench.page.getByRole("button", { name: "Trust and Connect" }).click();
      assert.equal(await workbench.listing.name(), "sum_by_columns.heat");
      assert.ok(fs.existsSync(path.join(folder, "built-here")));

      const { periods } = guestCounts(await workbench.recordingPath(), "sum_by_columns");
      await workbench.clearNotifications();
      await workbench.listing.assertPainted(periods);
      await workbench.listing.line(/b\.ne +\.L2/);
      assert.equal(await workbench.source.name(), "grid.c");
      assert.ok((await workbench.source.lines()).some(({ gutter }) => gutter));
      await workbench.screenshot("arm64 emulated");
    });

    describe("with SPE faked", () => {
      let undo;
      before(() => (undo = fakeSpe(guest.client)));
      after(() => undo?.());

      it("finds SPE in Check Host", async () => {
        await workbench.runCommand("asmheat: Check Host");
        await workbench.pick("new-graviton");
        await eventually(
          async () =>
            assert.match(
              await workbench.output(),
              /SPE +arm_spe_0, minimum period 1024[^]*will sample cycles and Arm SPE/,
            ),
          90_000,
        );
        await workbench.screenshot("check host");
        await workbench.closePanel();
      });

      it("records SPE beside cycles, and paints miss heat with a latency histogram", async () => {
        await workbench.rightClick("sum += mix(cell);", "Profile Function");
        await eventually(() => workbench.listing.line(/^( *[\d.]+%){3} +300cy\W+\w+ +ldr /), 180_000);
        assert.equal(
          guest.client.ssh("graviton", "cat /tmp/spe-event"),
          "arm_spe_0/ts_enable=1,jitter=1,period=16384/u\n",
        );
        await workbench.recordingPath();
        await workbench.page.waitForTimeout(1000); // For the listing to take the focus, which closes any list.
        await workbench.runCommand("asmheat: Switch Heat Event");
        await workbench.pick("tlb-miss");
        await eventually(async () => {
          assert.match((await workbench.source.codeLenses()).join(), /% of tlb-miss/);
          assert.ok((await workbench.source.lines()).some(({ gutter }) => gutter));
          assert.ok((await workbench.listing.lines()).some(({ icon }) => icon === "5"));
        });
        const { text } = (await workbench.listing.lines()).find(({ icon }) => icon === "5");
        assert.match(await workbench.hoverText(workbench.listing, text), /DRAM[^]*█|█[^]*DRAM/);
        await workbench.screenshot("spe synthetic");
      });

      it("passes perf the period, filters and minimum latency that were asked for", async () => {
        const flags = ["--spe-period", "1", "--spe-filter", "load,store", "--spe-min-latency", "30"];
        const { events } = await json("record", "graviton", ...flags, "--upload", "--", "./grid", "1");
        assert.deepEqual(
          events.map(({ name }) => name),
          ["cycles", "spe"],
        );
        const expected =
          "arm_spe_0/ts_enable=1,jitter=1,period=1024,load_filter=1,store_filter=1,min_latency=30/u\n";
        assert.equal(guest.client.ssh("graviton", "cat /tmp/spe-event"), expected);
      });
    });
  });
});
