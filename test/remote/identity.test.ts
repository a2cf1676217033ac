// Which file ran on a host, when this machine has files at the same paths, or with the same build id.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { openProfile } from "../../server/measure/runs/openProfile";
import { hitsInFile } from "../../server/profile/sourceCost";
import { APP, FIXED_ID, HOT_LINE, hottest, RAW } from "../binary/identityRig";
import { newMachine } from "../runs/machine";
import { scratch } from "../support/files";
import { CLI, codesOf, requires, run } from "../support/tools";
import { Client, startSshd } from "./sshd";

describe("the file that ran on a host", () => {
  requires("root", "sshd", "ssh", "perf", "gcc", "clang-19", "unshare");
  /** The host sees `backing` at the path `shared`, where this machine has files of its own. */
  let client, sshd, shared, backing, machine;
  const here = (script: string) => run("sh", ["-ec", script], { cwd: shared });
  const there = (script: string) => client.ssh("host", `set -e; cd ${shared}; ${script}`);
  const build = (name: string, flags = "") => `gcc -g -O2 -DNAME=${name} ${flags} app.c -o app`;
  const record = (...rest) => machine.json("record", ...client.flags("host"), "--cwd", shared, ...rest);
  function assertQuotesHotLine(file = "perf.data") {
    const { stdout, stderr } = machine.text("annotate", file);
    assert.ok(stdout.includes(HOT_LINE) && !/changed|newer/.test(stdout + stderr), stdout + stderr);
  }

  before(async () => {
    [client, shared, backing] = [new Client(), scratch(), scratch()];
    sshd = await startSshd(client.publicKey, { mounts: `mount --bind ${backing} ${shared}` });
    client.addHost("host", sshd.port, sshd.hostKey);
  });
  beforeEach(() => {
    machine = newMachine();
    for (const folder of [shared, backing]) {
      run("find", [folder, "-mindepth", "1", "-delete"]);
      fs.writeFileSync(path.join(folder, "app.c"), APP);
    }
  });
  after(() => sshd?.stop());

  it("is neither this machine's file at that path nor an earlier one, with the same build id and size", () => {
    here(build("local", FIXED_ID));
    for (const name of ["early", "later"]) {
      there(build(name, FIXED_ID));
      assert.equal(hottest(record("-o", `${name}.data`, "--", "./app")), name);
    }
    assert.equal(hottest(machine.json("top", "early.data")), "early");
  });

  it("has the host's text, and puts heat on the workspace's file, whatever this machine has at that path", async () => {
    here("sed -i s/33/35/ app.c");
    fs.writeFileSync(path.join(machine.cwd, "app.c"), APP);
    there(build("churn"));
    record("--", "./app");
    for (const file of ["perf.data", "last"]) assertQuotesHotLine(file);
    const own = process.env.XDG_CACHE_HOME;
    process.env.XDG_CACHE_HOME = machine.cache;
    try {
      const profile = await openProfile(path.join(machine.cwd, "perf.data"), { sourcePaths: [machine.cwd] });
      assert.ok(hitsInFile(profile, path.join(machine.cwd, "app.c"), ["app.c"]).length > 0);
      profile.close();
    } finally {
      process.env.XDG_CACHE_HOME = own;
    }
  });

  it("has this machine's text if it was built here, though the host's was copied after it", () => {
    here(`${build("churn")} && cp app ${backing} && sleep 0.05 && cp app.c ${backing}`);
    record("--", "./app");
    assertQuotesHotLine();
  });

  it("does not have the source of a later build, when it is attached to after a rebuild", () => {
    const pid = there(`${build("churn", "-DROUNDS=1e12")}; ./app >/dev/null 2>&1 & echo $!`).trim();
    try {
      there(`sleep 0.05; sed -i s/33/35/ app.c; ${build("churn")}`);
      const flags = [...client.flags("host"), "--pid", pid, "--duration", "1"];
      assert.equal(hottest(machine.json("record", ...flags)), "churn");
      assert.doesNotMatch(machine.text("annotate", "perf.data").stdout, /x \* 35/);
    } finally {
      process.kill(Number(pid), "SIGKILL");
    }
  });

  it("takes no .dwo file that was compiled after it", () => {
    const compile = "clang-19 -g -O2 -DNAME=churn -gsplit-dwarf -c app.c";
    there(`${compile} && gcc app.o -o app && sed -i '1i // New.' app.c && ${compile}`);
    assert.ok(codesOf(record("-f", "churn", "--", "./app")).includes("partial-debug-info"));
  });

  it("is fetched from a folder whose name is not UTF-8, with its source", () => {
    there(`mkdir ${RAW} && mv app.c ${RAW} && cd ${RAW} && ${build("churn")}`);
    const command = [process.execPath, CLI, "record", ...client.flags("host")].join(" ");
    run("sh", ["-c", `${command} --cwd ${shared}/${RAW} -- ./app`], machine.options);
    assertQuotesHotLine();
  });
});
