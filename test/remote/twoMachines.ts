// A host behind a real sshd that has files of its own at a path which this machine has too.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { APP, HOT_LINE } from "../binary/identityRig";
import { newMachine } from "../runs/machine";
import { scratch } from "../support/files";
import { run } from "../support/tools";
import { Client, startSshd } from "./sshd";

/** The host sees `backing` at the path `shared`, where this machine has files of its own. */
export let client, shared, backing, machine;
let sshd;
export const here = (script: string) => run("sh", ["-ec", script], { cwd: shared });
export const there = (script: string) => client.ssh("host", `set -e; cd ${shared}; ${script}`);
export const build = (name: string, flags = "") => `gcc -g -O2 -DNAME=${name} ${flags} app.c -o app`;
export const record = (...rest) => machine.json("record", ...client.flags("host"), "--cwd", shared, ...rest);
export function assertQuotesHotLine(file = "perf.data") {
  const { stdout, stderr } = machine.text("annotate", file);
  assert.ok(stdout.includes(HOT_LINE) && !/changed|newer/.test(stdout + stderr), stdout + stderr);
}

/** Call it in a suite, after `requires`. */
export function useTwoMachines() {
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
}
