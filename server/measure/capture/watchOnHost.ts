// The same looks at a program's threads as on this machine, taken by a script on a host. It starts only `sleep` between
// them, and `dd` for a stack.

import { registersIn, STACK_BYTES, type ThreadLook } from "../waits/log";
import type { Host } from "./host/host";
import { quote } from "./host/shell";
import { parseStat } from "./procStat";
import type { Watch } from "./watch";

const PAGE_BYTES = 4096;
const MAX_THREADS = 64;
const MAX_STACKS_A_LOOK = 2;

/** `roots` is shell code that sets `queue` to the processes at the top. */
function script(folder: string, roots: string): string {
  return `cd ${quote(folder)} || exit
here=$PWD looks=0
cd /proc
look_at() {
  read -r stat < $1/stat || return
  read -r ran < $1/schedstat || ran=$looks
  syscall=denied channel=
  case \${stat##*) } in [SD]*) read -r syscall < $1/syscall || syscall=denied; read -r channel < $1/wchan ;; esac
  report thread "\${1%%/*}|$ran|$syscall|$channel|$stat"
  eval "before=\\$ran_\${1##*/}"
  [ "$ran" != "$before" ] && [ $stacks -lt ${MAX_STACKS_A_LOOK} ] && case $syscall in *0x*) ;; *) false ;; esac || return
  eval "ran_\${1##*/}=\\$ran"
  syscall=\${syscall% *} stacks=$((stacks + 1))
  dd if=\${1%%/*}/mem bs=${PAGE_BYTES} skip=$((\${syscall##* } / ${PAGE_BYTES})) count=${STACK_BYTES / PAGE_BYTES + 1}
  read -r before < $1/schedstat
  [ "$ran" = "$before" ] && report stack
}
while [ -d "$here" ]; do
  queue= threads=0 stacks=0
  ${roots}
  while set -- $queue && [ $# -gt 0 ]; do
    queue=
    for process; do
      [ -e $process/root ] && { [ $process/root -ef / ] && [ $process/ns/mnt -ef self/ns/mnt ] || report contained $process; }
      for thread in $process/task/*; do
        [ $((threads += 1)) -le ${MAX_THREADS} ] || break 3
        look_at $thread
        read -r children < $thread/children
        queue="$queue $children" children=
      done
    done
  done
  read -r uptime rest < uptime
  report look $uptime
  looks=$((looks + 1))
  if [ $looks -lt 20 ]; then sleep 0.05; elif [ $looks -lt 100 ]; then sleep 0.11; elif [ $looks -lt 600 ]; then sleep 0.23; else sleep 1; fi
done 2>/dev/null`;
}

/** It watches the job in `folder`, or with `attached` those processes, until `end` is raised. A failure costs only the looks. */
export async function watchOnHost(
  host: Host,
  folder: string,
  attached: number[],
  watch: Watch,
  end: AbortSignal,
): Promise<void> {
  const roots =
    attached.length > 0
      ? `[ -e "$here/pid" ] && queue='${attached.join(" ")}'`
      : 'read -r perf < "$here/pid" && read -r queue < $perf/task/$perf/children';
  let [threads, contained, pages]: [ThreadLook[], number[], Buffer[]] = [[], [], []];
  for await (const event of host.start(script(folder, roots)).events(end)) {
    if (Buffer.isBuffer(event)) {
      pages.push(event);
      continue;
    }
    const last = threads.at(-1);
    if (event.name === "stack" && last)
      last.stack = Buffer.concat(pages).subarray((registersIn(last.syscall)?.stackPointer ?? 0) % PAGE_BYTES);
    pages = [];
    if (event.name === "thread") threads.push(...threadIn(event.value));
    if (event.name === "contained") contained.push(Number(event.value));
    if (event.name !== "look") continue;
    for (const { pid, tid, name } of threads)
      if (pid === tid && contained.includes(pid)) watch.containers.hold(pid, name);
    watch.add(Number(event.value), threads);
    [threads, contained] = [[], []];
  }
}

function threadIn(line: string): ThreadLook[] {
  const [pid, ran, syscall, channel, ...rest] = line.split("|");
  const stat = parseStat(rest.join("|"));
  if (!stat) return [];
  const state = syscall === "running" ? "R" : stat.state;
  return [
    {
      pid: Number(pid),
      tid: stat.pid,
      name: stat.name,
      state,
      ran,
      channel,
      syscall: syscall === "denied" ? undefined : syscall,
    },
  ];
}
