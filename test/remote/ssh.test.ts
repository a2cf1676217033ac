import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { tally } from "../oracle/compare";
import { perfSamples } from "../oracle/oracles";
import { copyOfExample, PROGRAMS } from "../support/files";
import { assertTimesAsPrinted } from "../support/spend";
import { asmheat, CLI, codesOf, eventually, requires } from "../support/tools";
import { makeKey, startSshd } from "./sshd";
import {
  assertFails,
  assertGone,
  assertKept,
  cleanups,
  client,
  cwd,
  env,
  IS_HOT,
  lastOutcome,
  linkAs,
  record,
  sshd,
  start,
  startStubborn,
  there,
  useSshHost,
} from "./sshHost";

describe("recording over SSH, against a real sshd", () => {
  requires("root", "sshd", "ssh", "perf", "gcc", "script", "unshare");
  useSshHost();

  it("builds and runs on the host, over one connection, and counts as perf does", async () => {
    const logins = sshd.logins();
    const script = 'printf "[%s]" "$GREETING" "$@"; ./built 3';
    const flags = ["--build", "gcc -g -O1 grid.c -o built && echo compiled", "--env", "GREETING=it's é"];
    const top = await record(
      "plain",
      ...flags,
      "--",
      "sh",
      "-c",
      script,
      "sh",
      "a b",
      "$HOME `id` \\n!%",
      "",
    );
    assert.match(
      top.stderr,
      /^compiled\nSampling .* on plain\.\n\[it's é\]\[a b\]\[\$HOME `id` \\n!%\]\[\]checksum \d+\n$/,
    );
    assert.equal(sshd.logins(), logins + 1);
    const event = top.events[0].name;
    const expected = perfSamples(path.join(cwd, "perf.data")).filter((sample) => sample.event === event);
    assert.deepEqual(
      tally(
        top.functions,
        ({ module }) => module,
        ({ samples }) => samples[event],
      ),
      tally(expected, ({ module }) => module),
    );
    assert.match(top.functions[0].name, IS_HOT);
  });

  it("ties the host's sources to local ones, and shows the text that was compiled when they differ", async () => {
    await record("plain", "--", "./grid", "2");
    const local = copyOfExample();
    const problems = (...flags) =>
      codesOf(
        JSON.parse(asmheat(["annotate", "perf.data", "--json", "-f", "fill", ...flags], { cwd, env }).stdout),
      );
    assert.deepEqual(problems("--sources", local), []);
    fs.appendFileSync(path.join(local, "mix.h"), "// Edited here.\n");
    assert.deepEqual(problems("--sources", local), []);
    assert.deepEqual(problems("--source-map", `${there}=${local}`), []);
  });

  it("keeps what the run took, as the kernel tells the program itself", async () => {
    const build = `gcc -O1 "${PROGRAMS}/spend.c" -o spend`;
    const { stderr } = await record(
      "plain",
      "--build",
      build,
      "--",
      "sh",
      "-c",
      "./spend 100 200 100; exit 3",
    );
    assertTimesAsPrinted(lastOutcome().time, stderr);
    assert.deepEqual(lastOutcome().ending, { kind: "exited", status: 3 });
  });

  it("says that a program read an empty input", async () =>
    assert.ok(codesOf(await record("plain", "--", "cat")).includes("stdin-empty")));

  describe("ends perf and the workload", () => {
    it("on Stop, and keeps the samples", async () => {
      const { child, result, pids } = await startStubborn("plain");
      child.kill("SIGINT");
      const top = JSON.parse((await result).stdout);
      assert.match(top.functions[0].name, IS_HOT);
      assert.deepEqual(
        codesOf(top).filter((code) => code !== "timer-only"),
        ["program-stopped"],
      );
      await assertGone(pids);
    });

    it("when the link falls silent, and neither end is told, and keeps the recording", async () => {
      const link = await linkAs("silent");
      const running = await startStubborn("silent");
      link.isSilent = true;
      await assertGone(running.pids, 60_000);
      await assertFails(running, /connection to silent was lost.*asmheat fetch --host silent/);
      await assertKept();
    });
  });

  describe("puts to the user", () => {
    /** Runs the doctor on a terminal, and types `answer` when `question` shows. */
    async function converse(alias: string, question: RegExp, answer: string) {
      const command = [process.execPath, CLI, "doctor", ...client.flags(alias)].join(" ");
      const child = spawn("script", ["-qec", command, "/dev/null"]);
      let screen = "";
      child.stdout.on("data", (text) => (screen += text));
      await eventually(() => assert.match(screen, question));
      child.stdin.write(`${answer}\n`);
      await eventually(() => assert.notEqual(child.exitCode, null));
      return { status: child.exitCode, screen };
    }

    it("an unknown host key, and never accepts it for them", async () => {
      client.addHost("stranger", sshd.port, undefined);
      const isKnown = () => fs.readFileSync(client.knownHosts, "utf8").includes("stranger");
      await assertFails(start("stranger", "--", "true"), /host key is not known.*ssh stranger/);
      assert.deepEqual(
        [(await converse("stranger", /SHA256:[^]*yes\/no/, "no")).status, isKnown()],
        [1, false],
      );
      assert.deepEqual(
        [(await converse("stranger", /SHA256:[^]*yes\/no/, "yes")).status, isKnown()],
        [0, true],
      );
    });

    it("a passphrase, without showing it", async () => {
      const key = path.join(client.folder, "locked");
      const server = await startSshd(makeKey(key, "open sesame"));
      cleanups.push(server.stop);
      client.addHost("locked", server.port, server.hostKey, { IdentityFile: key });
      await assertFails(start("locked", "--", "true"), /Enter passphrase.*ssh-add/);
      const { status, screen } = await converse("locked", /Enter passphrase/, "open sesame");
      assert.deepEqual(
        [status, screen.includes("sesame"), screen.includes("Recording will sample")],
        [0, false, true],
      );
    });
  });
});
