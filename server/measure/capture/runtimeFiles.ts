// Keeps what names code that is in no file: perf maps, jitdumps, kallsyms and the vDSO. They are gone or different
// after the next boot, or the next process with the same id. This machine and a host are treated alike.

import fs from "node:fs";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { baseName } from "../../base/text";
import { PartialFile, writeWhole } from "../../base/wholeFile";
import type { Profile } from "../../profile/profile";
import { MAX_DUMP_BYTES } from "../../read/locate/runtime/jit/jitdump";
import { MAX_MAP_BYTES } from "../../read/locate/runtime/jit/perfMap";
import { perfMapPath } from "../../read/locate/runtime/jit/processes";
import type { KeptFiles } from "../../read/locate/runtime/kept";
import { MAX_KALLSYMS_BYTES } from "../../read/locate/runtime/kernel/kallsyms";
import { KERNEL_PATH, VDSO_PATH } from "../../read/perf/modules";
import { withStore } from "./binaries";
import type { Host } from "./host/host";
import { quote } from "./host/shell";

/** Each costs a round trip. */
const MAX_PROCESSES = 64;
const MAX_VDSO_BYTES = 2 ** 20;
/** A shell tells time in whole seconds. */
const SLACK_SECONDS = 2;

/** The shell opens its own memory, which takes no privilege, and must outlive `dd` for that to stay readable. */
const PRINT_VDSO = `
while read -r range rest; do case $rest in *"[vdso]") vdso=$range ;; esac; done < /proc/self/maps
[ -n "$vdso" ] && exec 3< /proc/self/mem || exit
first=$((0x\${vdso%-*} / 4096))
dd bs=4096 skip=$first count=$((0x\${vdso#*-} / 4096 - first)) <&3 2>/dev/null
exit`;

/**
 * `startedMs` is when the run began. It is not known for a recording that is fetched later, when the host may have
 * another kernel. `hasJitFiles` tells that the profile must be opened again, to use what was found.
 */
export async function keepRuntimeFiles(
  host: Host,
  profile: Profile,
  startedMs: number | undefined,
  task: Task,
): Promise<{ hasJitFiles: boolean; problems: Problem[] }> {
  const { runtime } = profile;
  let hasJitFiles = false;
  if (!runtime) return { hasJitFiles, problems: [] };
  const problems = await withStore(async (store) => {
    await fs.promises.mkdir(store.folder, { recursive: true, mode: 0o700 });
    for (const { pid, dumpPaths, startTime } of runtime.jit.sampledProcesses.slice(0, MAX_PROCESSES)) {
      const owner = {
        pid,
        isRecent: startedMs !== undefined,
        bornAfterMs: startTime === undefined ? undefined : startedMs,
      };
      for (const file of [perfMapPath(pid), ...dumpPaths]) {
        if (await keepJitFile(host, runtime.kept, file, owner, task)) hasJitFiles = true;
      }
    }
    if (startedMs !== undefined) await keepKernelFiles(host, profile, runtime.kept);
  });
  return { hasJitFiles, problems };
}

async function keepKernelFiles(
  host: Host,
  { modules, usedModules }: Profile,
  kept: KeptFiles,
): Promise<void> {
  const used = usedModules.map(({ recorded }) => recorded);
  if (used.some(({ path }) => path === VDSO_PATH))
    await saveOutput(host, PRINT_VDSO, MAX_VDSO_BYTES, () => kept.vdso);
  const kernel = modules.find(({ recorded }) => recorded.path === KERNEL_PATH);
  const list = kernel && kept.kallsyms(kernel.recorded);
  if (list && used.some(({ kind }) => kind === "kernel") && !fs.existsSync(list))
    await saveOutput(host, "cat /proc/kallsyms", MAX_KALLSYMS_BYTES, () => list);
}

interface Owner {
  pid: number;
  /** The run has only just ended, so a process with this id is the recorded one. */
  isRecent: boolean;
  /** Set if it started during the run. */
  bornAfterMs?: number;
}

/** Tells whether the host has the file. One that was last written before its process began is another's. */
async function keepJitFile(
  host: Host,
  kept: KeptFiles,
  file: string,
  { pid, isRecent, bornAfterMs }: Owner,
  task: Task,
): Promise<boolean> {
  let exists = false;
  const runSeconds = bornAfterMs === undefined ? NaN : (Date.now() - bornAfterMs) / 1000;
  const maxBytes = file === perfMapPath(pid) ? MAX_MAP_BYTES : MAX_DUMP_BYTES;
  task.report?.(`Looking for ${baseName(file)}`);
  await saveOutput(host, printJitFile(pid, file), maxBytes, (reports) => {
    const seconds = (name: string): number => parseFloat(reports.get(name) ?? "");
    const lifetime = isRecent && reports.has("processAge") ? seconds("processAge") : runSeconds;
    const lead = seconds("fileAge") - lifetime;
    exists = true;
    if (Number.isNaN(lead)) return kept.jitFile(file, pid, "unconfirmed");
    if (lead <= SLACK_SECONDS) return kept.jitFile(file, pid, "confirmed");
    writeWhole(kept.jitFile(file, pid, "stale"), "");
    return undefined;
  });
  return exists;
}

/** A process that still runs may be in a container, with a /tmp and an id of its own. Anyone can plant a link in /tmp. */
function printJitFile(pid: number, file: string): string {
  const inside = file === perfMapPath(pid) ? "/tmp/perf-$id.map" : quote(file);
  return `
export LC_ALL=C; set -f; id=${pid}
{
  while read -r key ids; do [ "$key" = NSpid: ] && id=\${ids##*[!0-9]}; done < /proc/${pid}/status
  file=/proc/${pid}/root${inside}
  [ -f "$file" ] || file=${quote(file)}
  [ -f "$file" ] && [ ! -h "$file" ] && [ -r "$file" ] || exit 1
  written=$(date -r "$file" +%s) && report fileAge $(($(date +%s) - written))
  if read -r stat < /proc/${pid}/stat && read -r uptime idle < /proc/uptime; then
    set -- \${stat##*) }
    report processAge $((\${uptime%.*} - \${20} / 100))
  fi
} 2>/dev/null
cat < "$file"`;
}

/**
 * Saves what a script prints, which may have no size beforehand, or grow while it is read. `destinationOf` hears
 * the script's reports when its first bytes come, and may decline them. A byte past `maxBytes` shows that it is cut.
 */
async function saveOutput(
  host: Host,
  body: string,
  maxBytes: number,
  destinationOf: (reports: Map<string, string>) => string | undefined,
): Promise<void> {
  const script = host.start(`exec </dev/null\n${body}`);
  const reports = new Map<string, string>();
  let output: { partial: PartialFile; descriptor: number } | undefined;
  let room = maxBytes + 1;
  try {
    for await (const event of script.events()) {
      if (!Buffer.isBuffer(event)) {
        reports.set(event.name, event.value);
        continue;
      }
      if (!output) {
        const path = destinationOf(reports);
        if (path === undefined) return;
        const partial = new PartialFile(path);
        output = { partial, descriptor: fs.openSync(partial.path, "w") };
      }
      fs.writeFileSync(output.descriptor, event.subarray(0, room));
      if ((room -= event.length) <= 0) break;
    }
    if (output && (room <= 0 || script.status === 0)) output.partial.commit();
  } finally {
    if (output) {
      fs.closeSync(output.descriptor);
      output.partial.discard();
    }
  }
}
