import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { createProtocolConnection } from "vscode-languageserver-protocol/node";
import { URI } from "vscode-uri";
import { tally } from "../oracle/compare";
import { parsePerfScript, PERF_SCRIPT_FLAGS, perfSamples } from "../oracle/oracles";
import { Client, startSshd } from "../remote/sshd";
import { lineOf, PROGRAMS, scratch } from "../support/files";
import { asmheat, asmheatJson, CLI, codesOf, requires, run, sum } from "../support/tools";

const SCRIPT = path.join(PROGRAMS, "hot.js");
const SWITCHES = ["--perf-basic-prof", "--perf-prof", "--no-turbo-inlining"];
const countOf = ({ samples }) => sum(Object.values(samples));

/** Counts by function, in the modules that match. */
function oursIn({ functions }, module: RegExp) {
  const rows = functions.filter((row) => module.test(row.module));
  assert.ok(rows.length > 0, `no samples in ${module}`);
  return tally(rows, ({ name }) => name, countOf);
}
const perfsIn = (samples, module: RegExp) =>
  tally(
    samples.filter((row) => module.test(row.module) && row.symbol),
    ({ symbol }) => symbol,
  );

describe("a real Node.js run", () => {
  requires("x86-64", "perf", "objdump");
  let cwd, recording, map, dump;
  // Some tests change or remove its files.
  beforeEach(() => {
    cwd = scratch();
    recording = path.join(scratch(), "perf.data");
    const flags = ["-q", "-N", "--no-bpf-event", "-k", "mono", "-e", "cpu-clock:u", "-o", recording];
    const pid = run("perf", ["record", ...flags, process.execPath, ...SWITCHES, SCRIPT], { cwd }).trim();
    [map, dump] = [`/tmp/perf-${pid}.map`, path.join(cwd, `jit-${pid}.dump`)];
  });
  afterEach(() => fs.rmSync(map, { force: true }));

  it("has perf inject's count on each instruction, and source lines", () => {
    const injected = path.join(cwd, "injected.data");
    const env = { ...process.env, HOME: cwd };
    run("perf", ["inject", "--jit", "-i", recording, "-o", injected], { cwd, env });
    const samples = parsePerfScript(run("perf", ["script", "-i", injected, ...PERF_SCRIPT_FLAGS], { env }));
    // perf also makes objects of the builtins, which we take from the node binary.
    const expected = perfsIn(
      samples.filter(({ symbol }) => !/^(Builtin|BytecodeHandler):/.test(symbol)),
      /jitted-/,
    );
    assert.deepEqual(oursIn(asmheatJson("top", [recording]), /\.dump$/), expected);

    const listing = asmheatJson("annotate", [recording]);
    assert.match(listing.function.name, /^JS:\*roots /);
    const object = Object.entries(
      tally(
        samples.filter(({ symbol }) => symbol === listing.function.name),
        ({ module }) => module,
      ),
    ).sort((a, b) => b[1] - a[1])[0][0];
    const byOffset = ({ instructions }) =>
      tally(instructions, ({ address }) => address - instructions[0].address, countOf);
    assert.deepEqual(
      byOffset(listing),
      tally(
        samples.filter(({ module }) => module === object),
        ({ offset }) => offset,
      ),
    );
    const [source] = listing.instructions.findLast(({ text }) => /sqrtsd/.test(text)).source;
    assert.deepEqual([source.file, source.line], [SCRIPT, lineOf(SCRIPT, "Math.sqrt")]);
    assert.ok(listing.loops.some(({ cycles }) => cycles > 0));

    // Older perf writes such objects with no program headers.
    for (const hasSegments of [true, false]) {
      if (!hasSegments) fs.writeFileSync(object, fs.readFileSync(object).fill(0, 56, 58));
      const again = asmheatJson("annotate", [injected, "--function", "roots"], { env });
      assert.deepEqual([again.function.module, byOffset(again)], [object, byOffset(listing)]);
      // perf gives the last row no length, so the code from there on has no lines.
      const [theirs, ours] = [again, listing].map(({ instructions }) =>
        instructions.map(({ source }) => source?.at(0) && `${source[0].file}:${source[0].line}`),
      );
      const end = theirs.findLastIndex(Boolean) + 1;
      // perf cannot read past a name that Node.js 20 has spoiled.
      const files = run("readelf", ["--debug-dump=rawline", object]).match(/(?<=\t0\t0\t0\t).*/g) ?? [];
      const isSpoiled = files.some((file) => file !== SCRIPT);
      assert.ok(isSpoiled || theirs.includes(`${SCRIPT}:${lineOf(SCRIPT, "Math.sqrt")}`));
      assert.deepEqual(theirs.slice(0, end), ours.slice(0, end));
    }
  });

  it("has a listing and hot source lines in the editor", async () => {
    const child = spawn(process.execPath, [CLI, "lsp"], { stdio: ["pipe", "pipe", "inherit"] });
    const connection = createProtocolConnection(child.stdout, child.stdin);
    connection.listen();
    try {
      await connection.sendRequest("initialize", { processId: null, capabilities: {} });
      const { functions } = await connection.sendRequest("asmheat/open", { path: recording });
      const { text } = await connection.sendRequest("asmheat/listing", { uri: functions[0].listing });
      assert.match(text, /^; JS:\*roots [^]*Math\.sqrt[^]*sqrtsd/);
      const uri = URI.file(SCRIPT).toString();
      const hot = (await connection.sendRequest("asmheat/sourceState", { uri })).lines;
      assert.equal(hot.sort((a, b) => b.heat - a.heat)[0].line + 1, lineOf(SCRIPT, "Math.sqrt"));
      const lenses = await connection.sendRequest("textDocument/codeLens", { textDocument: { uri } });
      assert.equal(lenses[0].range.start.line + 1, lineOf(SCRIPT, "function roots"));
    } finally {
      child.kill();
    }
  });

  it("has perf's counts from the map alone, and says how to get assembly", () => {
    fs.rmSync(dump);
    const top = asmheatJson("top", [recording]);
    assert.deepEqual(oursIn(top, /\.map$/), perfsIn(perfSamples(recording), /\.map$/));
    assert.ok(!codesOf(top).includes("unverified-jit-file"));
    assert.match(
      asmheat(["annotate", recording, "--function", "roots"]).stderr,
      /names but no code.*--perf-prof/,
    );
  });

  it("does not take an earlier or a later process's map in silence", () => {
    const topWithMapFrom = (offsetMs) => {
      const date = new Date(Date.now() + offsetMs);
      fs.utimesSync(map, date, date);
      return asmheatJson("top", [recording]);
    };
    // The jitdump would be preferred.
    fs.rmSync(dump);
    const earlier = topWithMapFrom(-3600_000);
    assert.equal(earlier.functions[0].module, "[anonymous]");
    assert.match(
      earlier.problems.find(({ code }) => code === "jit-code-unnamed").message,
      /older than the process/,
    );
    assert.ok(codesOf(topWithMapFrom(3600_000)).includes("unverified-jit-file"));
  });
});

describe("a real Node.js run that asmheat recorded", () => {
  requires("x86-64", "perf");

  it("outlives its files", () => {
    const [cwd, output] = [scratch(), path.join(scratch(), "perf.data")];
    const top = asmheatJson("record", ["-o", output, "--", process.execPath, ...SWITCHES, SCRIPT], { cwd });
    const [pid] = /\d+(?=\.dump$)/.exec(top.functions[0].module);
    const expected = perfsIn(perfSamples(output), /\.map$/);
    fs.rmSync(cwd, { recursive: true });
    fs.rmSync(`/tmp/perf-${pid}.map`);
    const later = asmheatJson("top", [output]);
    assert.deepEqual([oursIn(later, /\.dump$/), codesOf(later)], [expected, []]);
  });
});

describe("a real Node.js run over SSH", () => {
  requires("x86-64", "perf", "root", "sshd", "unshare");
  let server, client, hidden;
  before(async () => {
    [client, hidden] = [new Client(), scratch()];
    server = await startSshd(client.publicKey, { mounts: `mount -t tmpfs tmpfs ${hidden}` });
    client.addHost("box", server.port, server.hostKey);
    client.ssh("box", `cp ${SCRIPT} ${hidden}`);
  });
  after(() => server?.stop());

  /** Records a shell script that ends by starting Node.js, in a folder that only the host has. */
  function record(script: string) {
    const output = path.join(scratch(), "perf.data");
    const command = `cd ${hidden}; echo $$ > pid; ${script}`;
    const top = asmheatJson("record", [...client.flags("box"), "-o", output, "--", "/bin/sh", "-c", command]);
    const map = `/tmp/perf-${client.ssh("box", `cat ${hidden}/pid`).trim()}.map`;
    const samples = perfSamples(output);
    fs.rmSync(map);
    return { output, top, samples };
  }

  it("brings back the jitdump, the script and the vDSO", () => {
    const { output, samples } = record(`exec ${process.execPath} ${SWITCHES.join(" ")} hot.js`);
    const top = asmheatJson("top", [output]);
    assert.deepEqual([oursIn(top, /\.dump$/), codesOf(top)], [perfsIn(samples, /\.map$/), []]);
    assert.match(
      asmheat(["annotate", output, "--function", "roots"]).stdout,
      /sum \+= Math\.sqrt\(index\)[^]*sqrtsd/,
    );
    assert.ok(top.functions.some(({ module, address }) => module === "[vdso]" && address !== null));
  });

  it("brings back a perf map", () => {
    const { output, samples } = record(`exec ${process.execPath} --perf-basic-prof hot.js`);
    assert.deepEqual(oursIn(asmheatJson("top", [output]), /\.map$/), perfsIn(samples, /\.map$/));
  });

  it("leaves a map that is older than the process", () => {
    const stale = "echo 1000 7fffffffffff stale > /tmp/perf-$$.map; touch -t 202001010000 /tmp/perf-$$.map";
    const { top } = record(`${stale}; exec ${process.execPath} hot.js`);
    assert.match(
      top.problems.find(({ code }) => code === "jit-code-unnamed").message,
      /older than the process/,
    );
    assert.equal(top.functions[0].module, "[anonymous]");
  });
});
