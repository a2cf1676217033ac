import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { openProfile } from "../../server/measure/runs/openProfile";
import { hitsInFile } from "../../server/profile/sourceCost";
import { APP, hottest, RAW } from "../binary/identityRig";
import { CLI, codesOf, requires, run } from "../support/tools";
import {
  assertQuotesHotLine,
  build,
  client,
  here,
  machine,
  record,
  shared,
  there,
  useTwoMachines,
} from "./twoMachines";

describe("the file that ran on a host, further cases", () => {
  requires("root", "sshd", "ssh", "perf", "gcc", "clang-19", "unshare");
  useTwoMachines();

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
