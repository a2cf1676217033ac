// A host behind a real sshd, with the example built on it, and the ways in which tests record there.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { copyOfExample, scratch } from "../support/files";
import { asmheat, asmheatJson, codesOf, eventually, isRunning, startAsmheat } from "../support/tools";
import { Client, startLink, startSshd } from "./sshd";

const BUILD = "gcc -g -O2 grid.c -o grid";
const STUBBORN =
  '#!/bin/sh\ntrap "" INT TERM HUP PIPE\nsetsid sleep 1000 >/dev/null 2>&1 &\nsleeper=$!\n./grid 1000000 &\necho "$$ $PPID $! $sleeper" > "$1"\nwait\n';
export const IS_HOT = /^(fill|sum_by_columns)$/;

/** `there` is on the host. It holds nothing that this side can see: the host has `backing` mounted over it. */
export let client, sshd, there, backing, cwd, env;
export const cleanups = [];

export const args = (alias, ...rest) => ["record", "--json", ...client.flags(alias), "--cwd", there, ...rest];
export const start = (alias, ...rest) => startAsmheat(args(alias, ...rest), { cwd, env });
export async function record(alias, ...rest) {
  const { status, stdout, stderr } = await start(alias, ...rest).result;
  assert.equal(status, 0, stderr);
  return { ...JSON.parse(stdout), stderr };
}
export async function assertFails(running, message: RegExp) {
  const { status, stderr } = await running.result;
  assert.deepEqual([status, message.test(stderr)], [1, true], stderr);
}
export async function serve(alias: string, options = {}) {
  const server = await startSshd(client.publicKey, {
    mounts: `mount --bind "${backing}" "${there}"`,
    ...options,
  });
  cleanups.push(server.stop);
  client.addHost(alias, server.port, server.hostKey);
  return server;
}
export async function linkAs(alias: string) {
  const link = await startLink(sshd.port);
  cleanups.push(link.stop);
  client.addHost(alias, link.port, sshd.hostKey);
  return link;
}
/** Starts a workload that resists ending. Its processes are the script, perf, the program, and one that left. */
export async function startStubborn(alias: string) {
  const file = `${alias}-${cleanups.length}-${Date.now()}.pids`;
  const running = start(alias, "-o", `${file}.data`, "--", "./stubborn.sh", file);
  const pids = await eventually(() =>
    /^(\d+) (\d+) (\d+) (\d+)\n/
      .exec(fs.readFileSync(path.join(backing, file), "utf8"))
      .slice(1)
      .map(Number),
  );
  await delay(300); // Time for some samples.
  return { ...running, pids };
}
/** What a lost client left on the host. */
export async function fetchLeftover() {
  const fetched = await eventually(() =>
    JSON.parse(asmheat(["fetch", "--json", ...client.flags("plain")], { cwd, env }).stdout),
  );
  return { ...fetched, ...lastOutcome() };
}
export const lastOutcome = () => asmheatJson("runs", [], { cwd, env }).runs[0].outcome;
export async function assertKept() {
  const { functions, problems, ending, time } = await fetchLeftover();
  assert.match(functions[0].name, IS_HOT);
  assert.deepEqual(
    [ending, time.user > 0, codesOf({ problems })],
    [{ kind: "stopped", by: "lost-link" }, true, ["link-lost", "program-stopped"]],
  );
}
export const assertGone = (pids, timeoutMs = 10_000) =>
  eventually(() => assert.deepEqual(pids.filter(isRunning), []), timeoutMs);

/** Call it in a suite, after `requires`. Each test gets a new folder and cache, and must leave nothing on the host. */
export function useSshHost() {
  before(async () => {
    client = new Client();
    [there, backing] = [scratch({}, "on the host"), copyOfExample({ "stubborn.sh": STUBBORN })];
    sshd = await serve("plain");
    client.ssh("plain", `cd "${there}" && ${BUILD}`);
  });
  beforeEach(() => {
    cwd = scratch();
    env = { ...process.env, XDG_CACHE_HOME: scratch() };
  });
  afterEach(() => eventually(() => assert.deepEqual(sshd?.leftovers() ?? [], []), 5000));
  after(() => cleanups.splice(0).forEach((cleanup) => cleanup()));
}

/** For a test that needs its own working folder. */
export function workIn(folder: string) {
  cwd = folder;
}
