// Runs system tools, and skips the suites whose tools are missing.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import * as v from "valibot";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { AbSchema } from "../../server/api/ab";
import { CaliperResultSchema } from "../../server/api/caliper";
import { DiffJsonSchema } from "../../server/api/json/diff";
import { ExplainJsonSchema } from "../../server/api/json/explain";
import { FieldsJsonSchema } from "../../server/api/json/fields";
import { SharingJsonSchema, TiersJsonSchema } from "../../server/api/json/memory";
import { AnnotateJsonSchema, CallersJsonSchema, TopJsonSchema } from "../../server/api/json/profile";
import { TargetsJsonSchema } from "../../server/api/json/targets";
import { TimelineJsonSchema } from "../../server/api/json/timeline";
import { ROOT, SHARED } from "./files";

export const CLI = path.join(ROOT, "dist/cli.js");
const INSTALLED_TOOLS = "/opt/asmheat-test-tools/bin";
export const ARM64_ROOT = "/opt/asmheat-test-tools/arm64-root";
/** Folders of arm64 programs that the guest can be started with. Each has a script of the program's name at its top. */
export const ARM64_PROGRAMS = {
  node: "/opt/asmheat-test-tools/arm64-node/node",
  java: "/opt/asmheat-test-tools/arm64-java/java",
  "perf-current": "/opt/asmheat-test-tools/arm64-perf/perf",
};
/** The newest perf that Debian has. Its need is "perf-current". */
export const CURRENT_PERF = path.join(INSTALLED_TOOLS, "perf-current");
const INSTALL = "Run scripts/install-test-tools.sh as root.";

export function findTool(name: string) {
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), "/usr/sbin", INSTALLED_TOOLS];
  return folders.map((folder) => path.join(folder, name)).find((file) => fs.existsSync(file));
}

function whyMissing(need: string) {
  if (need === "shared")
    return fs.existsSync(SHARED) ? undefined : "it reads public recordings from ../shared, which is absent.";
  if (need === "x86-64")
    return process.arch === "x64" ? undefined : "its programs are for x86-64. Run it on such a machine.";
  if (need === "root")
    return process.getuid?.() === 0
      ? undefined
      : "it starts sshd, and logs in as other users. Run it as root.";
  if (need === "paranoid level 2")
    return Number(fs.readFileSync("/proc/sys/kernel/perf_event_paranoid", "utf8")) === 2
      ? undefined
      : "it needs kernel.perf_event_paranoid to be 2.";
  if (need === "arm64 guest") return whyNoGuest();
  if (need.startsWith("arm64 "))
    return fs.existsSync(ARM64_PROGRAMS[need.split(" ")[1]])
      ? undefined
      : `${need} is not installed. ${INSTALL}`;
  if (need === "rust for arm64")
    return hasRustForArm64()
      ? undefined
      : "rustc cannot build for AArch64. Run: rustup target add aarch64-unknown-linux-gnu";
  if (need === "libc debug package")
    return fs.existsSync("/usr/share/doc/libc6-dbg") ? undefined : `libc6-dbg is not installed. ${INSTALL}`;
  if (need === "python with -g")
    return hasPythonDebugInfo()
      ? undefined
      : "python3 is stripped. Put one built from source, as pyenv does, first on PATH.";
  if (!findTool(need)) return `${need} is not installed. ${INSTALL}`;
  const trial = ["record", "--no-bpf-event", "-N", "-o", "/dev/null", "-e", "cpu-clock:u", "true"];
  if (!/^perf(-current)?$/.test(need) || spawnSync(findTool(need), trial).status === 0) return undefined;
  return "perf cannot record here. Set kernel.perf_event_paranoid to 2 or less.";
}

function whyNoGuest() {
  if (!fs.existsSync(ARM64_ROOT)) return `its files are not installed. ${INSTALL}`;
  return process.getuid?.() === 0 ? undefined : "only root can read all of its files. Run it as root.";
}

function hasRustForArm64() {
  const ask = ["--print=target-libdir", "--target=aarch64-unknown-linux-gnu"];
  return fs.existsSync(spawnSync("rustc", ask, { encoding: "utf8" }).stdout?.trim() ?? "");
}

function hasPythonDebugInfo() {
  const script =
    "print(*(line.split()[-1] for line in open('/proc/self/maps') if 'python' in line and 'r-x' in line))";
  const files =
    spawnSync("python3", ["-S", "-c", script], { encoding: "utf8" }).stdout?.trim().split(" ") ?? [];
  return files.length > 0 && files.every((file) => fs.readFileSync(file).includes(".debug_info"));
}

const reasons = new Map<string, string | undefined>();

/** Call it first in a suite. Without what it needs, the suite is skipped; in CI it fails. */
export function requires(...needs: string[]) {
  before(function () {
    for (const need of needs) if (!reasons.has(need)) reasons.set(need, whyMissing(need));
    const reason = needs.map((need) => reasons.get(need)).find(Boolean);
    if (!reason) return;
    if (process.env.CI) throw new Error(`CI may not skip this suite: ${reason}`);
    this.test.parent.skipReason = reason;
    this.skip();
  });
}

export function attempt(command: string, args: string[], options = {}) {
  const result = spawnSync(command, args, {
    encoding: "utf8",
    maxBuffer: 2 ** 30,
    timeout: 300_000,
    ...options,
  });
  if (result.error) throw result.error;
  return result;
}

/** Runs a command that must succeed, and returns its stdout. */
export function run(command: string, args: string[], options = {}) {
  const { status, stdout, stderr } = attempt(command, args, options);
  assert.equal(status, 0, `${command} ${args.join(" ")}\n${stderr}`);
  return stdout;
}

export function asmheat(args: string[], options = {}) {
  return attempt(process.execPath, [CLI, ...args], options);
}

export function assertFails(args: string[], status: number, message: RegExp, options = {}) {
  const result = asmheat(args, options);
  assert.deepEqual([result.status, result.stdout], [status, ""]);
  assert.match(result.stderr, message);
  assert.doesNotMatch(result.stderr, /^\s+at |Internal error/m);
}

/** For tests that act while it runs. */
export function startAsmheat(args: string[], options = {}) {
  const child = spawn(process.execPath, [CLI, ...args], { stdio: ["ignore", "pipe", "pipe"], ...options });
  const finished = Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  return { child, result: finished.then(([stdout, stderr, [status]]) => ({ stdout, stderr, status })) };
}

const JSON_SHAPES = {
  ab: AbSchema,
  try: AbSchema,
  caliper: CaliperResultSchema,
  targets: TargetsJsonSchema,
  timeline: TimelineJsonSchema,
  explain: ExplainJsonSchema,
  top: TopJsonSchema,
  annotate: AnnotateJsonSchema,
  analyze: AnnotateJsonSchema,
  callers: CallersJsonSchema,
  diff: DiffJsonSchema,
  fields: FieldsJsonSchema,
  sharing: SharingJsonSchema,
  tiers: TiersJsonSchema,
};

/** Whatever a test asks for is also held against the command's declared shape. */
export function asmheatJson(command: string, args: string[], options = {}) {
  const json = JSON.parse(run(process.execPath, [CLI, command, "--json", ...args], options));
  const { issues } = v.safeParse(JSON_SHAPES[command] ?? v.unknown(), json);
  assert.equal(issues && v.summarize(issues), undefined);
  return json;
}

/** Records with perf itself, on the timer, which every machine has. */
export function perfRecord(output: string, command: string[], flags: string[] = []) {
  // A new kernel refuses anyone but root a chain that could hold its own frames.
  const needsUserChains = process.getuid() !== 0 && flags.some((flag) => /^(-g|--call-graph)/.test(flag));
  run("perf", [
    "record",
    "-q",
    "-N",
    "--no-bpf-event",
    "-e",
    "cpu-clock:u",
    "-o",
    output,
    ...flags,
    ...(needsUserChains ? ["--user-callchains"] : []),
    "--",
    ...command,
  ]);
  return output;
}

/** Waits for a state: calls `check` until it stops throwing, and returns what it returns. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 30_000, intervalMs = 100) {
  for (const deadline = Date.now() + timeoutMs; ; await delay(intervalMs)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export function isRunning(pid: number) {
  try {
    return !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
/** Whether these come depends on the machine's speed, load and core, and small synthetic recordings all have the first. */
const INCIDENTAL = ["too-few-samples", "time-not-shown", "core-stand-in"];
export const codesOf = ({ problems }) =>
  problems.map(({ code }) => code).filter((code) => !INCIDENTAL.includes(code));
