import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Host } from "../../server/measure/capture/host/host";
import { listProcesses } from "../../server/measure/capture/host/processes";
import { SshConnection } from "../../server/measure/capture/ssh/connection";
import { copyOfExample, ROOT, scratch } from "../support/files";
import { asmheat, attempt, CLI, codesOf, eventually, isRunning, requires, run } from "../support/tools";
import { makeKey } from "./sshd";
import {
  args,
  assertFails,
  assertGone,
  assertKept,
  backing,
  client,
  cwd,
  env,
  fetchLeftover,
  IS_HOT,
  lastOutcome,
  linkAs,
  record,
  serve,
  sshd,
  start,
  startStubborn,
  there,
  useSshHost,
  workIn,
} from "./sshHost";

describe("recording over SSH, further cases", () => {
  requires("root", "sshd", "ssh", "perf", "gcc", "tcsh", "localedef", "unshare");
  useSshHost();

  it("shows a source that exists only on the host, and moves no binary or source a second time", async () => {
    const link = await linkAs("counted");
    client.ssh(
      "plain",
      `cd "${there}" && head -c 3000000 /dev/urandom > noise && objcopy --add-section .noise=noise grid large`,
    );
    const moved = [];
    for (const round of [1, 2]) {
      link.bytesDown = 0;
      await record("counted", "--", "./large", String(round));
      moved.push(link.bytesDown);
    }
    assert.ok(moved[0] > 3_000_000 && moved[1] < 100_000, String(moved));
    // This machine's own core may have no table, which would add a note.
    const args = ["annotate", "perf.data", "-f", "fill", "--core", "x86_64"];
    const { stdout, stderr } = asmheat(args, { cwd, env });
    assert.deepEqual([/mix\.h:\d +value [*^]=/.test(stdout), stderr], [true, ""]);
  });

  it("says when the host's source was edited after the build, until it is rebuilt", async () => {
    const build = "gcc -g -O2 edited.c -o edited";
    const problems = async (script) =>
      codesOf(await record("plain", "-f", "fill", "--build", script, "--", "./edited", "1"));
    assert.ok(
      (await problems(`cp grid.c edited.c && ${build} && sleep 1 && echo >> edited.c`)).includes(
        "source-changed",
      ),
    );
    assert.ok(!(await problems(`cp grid.c edited.c && ${build}`)).includes("source-changed"));
  });

  it("tells a stripped binary in the cache from a full one of the same build", async () => {
    const hottest = async (step) =>
      (await record("plain", "--build", `cp grid twin && ${step} twin`, "--", "./twin", "2")).functions[0]
        .name;
    assert.equal(await hottest("strip"), null);
    assert.match(await hottest("test -e"), IS_HOT);
  });

  it("samples at the frequency that was asked for", async () => {
    await record(
      "plain",
      "-F",
      "1234",
      "--env",
      "folder=/nowhere",
      "--",
      "sh",
      "-c",
      "trap 'kill 0' EXIT; ./grid 1",
    );
    assert.match(run("perf", ["evlist", "-F", "-i", "perf.data"], { cwd }), /sample_freq=1234\b/);
  });

  it("fetches a separate debug file, also for a binary with no build id", async () => {
    const split =
      "objcopy --only-keep-debug full split.debug && objcopy --strip-all --add-gnu-debuglink=split.debug full split";
    const listing = await record(
      "plain",
      "-f",
      "fill",
      "--build",
      `gcc -g -O2 -Wl,--build-id=none grid.c -o full && ${split}`,
      "--",
      "./split",
      "2",
    );
    assert.ok(listing.instructions.some(({ source }) => source[0].function === "mix"));
  });

  it("fetches the .dwo files that the samples need", async () => {
    const build = "gcc -g -O2 -gsplit-dwarf grid.c -o parted";
    const listing = await record("plain", "-f", "fill", "--build", build, "--", "./parted", "2");
    assert.ok(listing.instructions.some(({ source }) => source[0].function === "mix"));
  });

  it("uploads a local program, and does not fetch it back", async () => {
    const link = await linkAs("uploading");
    workIn(copyOfExample());
    run("sh", ["-c", "gcc -g -O2 -static grid.c -o 'my prog'"], { cwd });
    assert.match((await record("uploading", "--upload", "--", "./my prog", "2")).functions[0].name, IS_HOT);
    assert.ok(link.bytesDown < 100_000);
  });

  it("lists processes, attaches to one for a time, and never signals it", async () => {
    const source =
      "#include <signal.h>\n#include <unistd.h>\nint main() { for (int s = 1; s < 32; s++) signal(s, _exit); for (volatile long i = 0;; i++); }";
    const folder = scratch({ "touchy.c": source });
    run("gcc", ["touchy.c", "-o", "touchy"], { cwd: folder });
    const child = spawn(path.join(folder, "touchy"), ["an argument"]);
    const connection = new SshConnection("plain", client.config, undefined);
    try {
      const listed = (await listProcesses(new Host(connection))).find(({ pid }) => pid === child.pid);
      assert.deepEqual([listed.name, listed.command], ["touchy", `${folder}/touchy an argument`]);
      fs.rmSync(path.join(folder, "touchy"));
      assert.equal(
        (await record("plain", "--pid", String(child.pid), "--duration", "0.5")).functions[0].name,
        "main",
      );
      for (const signal of ["SIGINT", "SIGKILL"]) {
        const running = start("plain", "--pid", String(child.pid));
        await eventually(() =>
          assert.ok(fs.statSync(path.join(sshd.temporary, sshd.leftovers()[0], "perf.data")).size > 0),
        );
        running.child.kill(signal);
        assert.equal((await running.result).status, signal === "SIGINT" ? 0 : null);
        const { ending } = signal === "SIGINT" ? lastOutcome() : await fetchLeftover();
        assert.deepEqual(ending, { kind: "attached" });
        await eventually(() => assert.deepEqual(sshd.leftovers(), []));
      }
      assert.ok(isRunning(child.pid));
    } finally {
      child.kill("SIGKILL");
      connection.close();
    }
  });

  describe("ends perf and the workload", () => {
    it("when the client is killed, and keeps the recording", async () => {
      const { child, pids } = await startStubborn("plain");
      child.kill("SIGKILL");
      await assertGone(pids);
      await assertKept();
    });

    it("when the link drops, while another recording goes on", async () => {
      const link = await linkAs("dropping");
      const [dropped, other] = [await startStubborn("dropping"), await startStubborn("plain")];
      link.cut();
      await assertFails(dropped, /connection to dropping was lost/);
      await assertGone(dropped.pids);
      assert.ok(other.pids.every(isRunning));
      other.child.kill("SIGINT");
      assert.equal((await other.result).status, 0);
      await assertKept();
    });

    it("at the size cap, and says so", async () => {
      const top = await record("plain", "--max-size", "1", "-F", "50000", "--", "./grid", "1000000");
      assert.equal(codesOf(top)[0], "size-cap");
    });

    it("also a child that has lost its parent and its environment", async () => {
      await record(
        "plain",
        "--duration",
        "0.5",
        "--",
        "sh",
        "-c",
        "env -i ./grid 1000000 & echo $! > orphan; wait",
      );
      await assertGone([Number(fs.readFileSync(path.join(backing, "orphan"), "utf8"))]);
    });

    it("before they have started, and says that it stopped", async () => {
      const slow = scratch({ perf: '#!/bin/sh\ntouch "$0.ran"\nsleep 3\n' });
      const running = start("plain", "--perf", `${slow}/perf`, "--", "true");
      await eventually(() => fs.statSync(`${slow}/perf.ran`));
      running.child.kill("SIGINT");
      await assertFails(running, /Stopped/);
    });

    it("after --duration", async () =>
      assert.match(
        (await record("plain", "--duration", "0.5", "--", "./grid", "1000000")).functions[0].name,
        IS_HOT,
      ));
  });

  it("keeps a recording whose transfer was cut, until it is fetched", async () => {
    const link = await linkAs("flaky");
    link.cutAfterBytes = 40_000;
    await assertFails(
      start("flaky", "-F", "50000", "--", "./grid", "80"),
      /made, but not fetched.*asmheat fetch --host flaky/,
    );
    assert.deepEqual(fs.readdirSync(cwd), []);
    const fetch = () => asmheat(["fetch", "--json", ...client.flags("plain")], { cwd, env });
    assert.match(JSON.parse(fetch().stdout).functions[0].name, IS_HOT);
    assert.match(fetch().stderr, /holds no recording/);
  });

  it("gives the program a file or our own input, and says when it read an empty one", async () => {
    const complains = async (...command) =>
      codesOf(await record("plain", ...command)).includes("stdin-empty");
    assert.deepEqual(
      [await complains("--", "cat"), await complains("--build", "cat", "--", "true")],
      [true, false],
    );
    assert.match((await record("plain", "--stdin", "mix.h", "--", "cat")).stderr, /value \*=/);
    await assertFails(start("plain", "--stdin", "gone", "--", "cat"), /input file gone cannot be read there/);
    fs.writeFileSync(path.join(cwd, "local"), "only here\n");
    assert.match(
      (await record("plain", "--upload", "--stdin", "local", "--", "/bin/cat")).stderr,
      /only here/,
    );
    const piped = (input, ...command) =>
      asmheat(args("plain", "--stdin", "-", "--", ...command), { cwd, env, input });
    assert.match(piped("x".repeat(3_000_000), "wc", "-c").stderr, /^3000000$/m);
    assert.match(piped("unread", "./gone").stderr, /does not exist there/);
  });

  it("takes a flood of output", async () => {
    const flood = "yes | head -c 30000000; yes | head -c 30000000 >&2; ./grid 1";
    assert.ok((await record("plain", "--", "sh", "-c", flood)).stderr.length > 60_000_000);
  });

  describe("reaches", () => {
    const assertRecords = async (alias) =>
      assert.match((await record(alias, "--", "./grid", "2")).functions[0].name, IS_HOT);

    it("a host behind a jump host, or a proxy command", async () => {
      const jump = await serve("jump");
      client.addHost("jumped", sshd.port, sshd.hostKey, { ProxyJump: "jump" });
      client.addHost("proxied", sshd.port, sshd.hostKey, {
        ProxyCommand: `ssh -F ${client.config} -W %h:%p jump`,
      });
      await assertRecords("jumped");
      await assertRecords("proxied");
      assert.equal(jump.logins(), 2);
    });

    it("a host with tcsh, a profile that prints, and decimal commas", async () => {
      const locales = scratch();
      run("localedef", ["-i", "de_DE", "-f", "UTF-8", path.join(locales, "de_DE.UTF-8")]);
      const profile = `echo Welcome; printf "no newline"; echo "1,5 updates" >&2; export LOCPATH=${locales} LC_ALL=de_DE.UTF-8`;
      const login = `${profile}; exec tcsh -f -c "$SSH_ORIGINAL_COMMAND"`;
      await serve("chatty", { login });
      const doctor = (alias) =>
        JSON.parse(asmheat(["doctor", "--json", ...client.flags(alias)]).stdout).items.slice(0, -1);
      assert.deepEqual(doctor("chatty"), doctor("plain"));
      const top = await record("chatty", "--", "sh", "-c", "echo 'a!b\nc'; env printf '%.1f\\n' 2; ./grid 2");
      assert.match(top.stderr, /^Sampling .*\na!b\nc\n2,0\nchecksum \d+\n$/);
      assert.match(top.functions[0].name, IS_HOT);
    });

    it("a host with a long alias, from a long TMPDIR, whatever its config does for logins", async () => {
      const alias = `graviton-${"very-".repeat(30)}long`;
      client.addHost(alias, sshd.port, sshd.hostKey, { RequestTTY: "force", RemoteCommand: "tmux attach" });
      env.TMPDIR = scratch({}, "long folder ".repeat(10));
      await assertRecords(alias);
    });

    it("a host without sharing a connection, as Windows must", async () => {
      const logins = sshd.logins();
      const connection = new SshConnection("plain", client.config, undefined, "win32");
      const replies = [
        await new Host(connection).ask("report said one"),
        await new Host(connection).ask("exit 255"),
      ];
      connection.close();
      assert.deepEqual(
        replies.map(({ status, reports }) => [status, reports.length]),
        [
          [0, 1],
          [255, 0],
        ],
      );
      assert.equal(sshd.logins(), logins + 2);
    });
  });

  describe("names the cause and the fix", () => {
    it("of a host that cannot be reached or trusted", async () => {
      const link = await linkAs("closed");
      link.stop();
      client.addHost("impostor", sshd.port, makeKey(path.join(scratch(), "other")));
      client.addHost("unwelcome", sshd.port, sshd.hostKey, { User: "nobody-at-all" });
      await assertFails(
        start("closed", "--", "true"),
        /Cannot connect to closed.*Connection refused.*Check that the host is up/,
      );
      await assertFails(start("impostor", "--", "true"), /host key has changed/);
      await assertFails(start("unwelcome", "--", "true"), /Permission denied.*IdentityFile/);
      assert.match(asmheat(["doctor", "--host=-oProxyCommand=true"]).stderr, /not a host name/);
      assert.match(
        attempt("env", ["PATH=/nowhere", process.execPath, CLI, "doctor", ...client.flags("plain")]).stderr,
        /Install the OpenSSH client/,
      );
    });

    it("of a run that cannot start", async () => {
      await assertFails(start("plain", "--", "./gone"), /\.\/gone does not exist there/);
      await assertFails(
        start("plain", "--cwd", "~/gone", "--", "true"),
        /working folder ~\/gone does not exist/,
      );
      await assertFails(start("plain", "--pid", "999999999"), /no process 999999999/);
      await assertFails(
        start("plain", "--build", "exit 4", "--", "./grid"),
        /build command failed on plain \(exit status 4\)/,
      );
      await assertFails(
        start("plain", "--perf", "no-perf", "--", "./grid"),
        /Cannot run no-perf.*apt install linux-perf/,
      );
      await assertFails(
        start(
          "plain",
          "--mode",
          "spe",
          "--perf",
          path.join(ROOT, "test/fixtures/perf-without-pmu"),
          "--",
          "./grid",
        ),
        /SPE/,
      );
      await assertFails(start("plain", "--upload", "--", "./gone"), /program to upload.*does not exist/);
    });

    it("of a crash", async () => {
      assert.match(
        (await record("plain", "--", "sh", "-c", "./grid 1; kill -SEGV $$")).problems[0].message,
        /crashed.*SIGSEGV/,
      );
    });

    it("of a full disk", async () => {
      const small = scratch();
      await serve("full", {
        mounts: `mount -t tmpfs -o size=4m none "${small}"`,
        login: `TMPDIR="${small}" exec sh -c "$SSH_ORIGINAL_COMMAND"`,
      });
      await assertFails(start("full", "--", "true"), /Only 4\.0 MiB is free.*Make room/);
    });
  });
});
