// What a supervisor notes of how its command ended: lines of `NAME VALUE`, which stay beside an unfetched recording.

import type { Exit } from "../process";
import { parseStat, type Snapshot, workloadTime } from "../procStat";

export const NOTES_FILE = "notes";
/** Reports each as a `note`, given `$folder`. */
export const REPORT_NOTES = `{ while IFS= read -r line; do report note "$line"; done < "$folder/${NOTES_FILE}"; } 2>/dev/null`;
/** For a job whose command only watches a running process. */
export const NOTE_ATTACHED = `echo attached yes >> "$asmheat_folder/${NOTES_FILE}"`;

/**
 * Makes stdin an empty file, dated in the year 2000, so that its time of access tells whether it was read. /dev/null
 * keeps no such time, and neither does a disk that is mounted with noatime.
 */
export const EMPTY_INPUT = `
for empty in "/dev/shm/\${folder##*/}" "$folder/empty"; do
  (set -C; : > "$empty") && touch -t 200006150000 "$empty" && exec < "$empty" && rm "$empty" && break
done 2>/dev/null`;
export const NOTE_INPUT = `note input "$(LC_ALL=C ls -Llnu /proc/self/fd/0 2>/dev/null)"`;
const READ_FILE = /^-.* \d\d:\d\d \/proc/;

/** A shell gives a command that died of a signal this status, plus the signal's number. */
const SIGNAL_STATUS = 128;
/** By the host's numbers, which need not be this machine's. */
const LINUX_SIGNALS: Partial<Record<number, NodeJS.Signals>> = {
  2: "SIGINT",
  4: "SIGILL",
  5: "SIGTRAP",
  6: "SIGABRT",
  7: "SIGBUS",
  8: "SIGFPE",
  9: "SIGKILL",
  11: "SIGSEGV",
  13: "SIGPIPE",
  15: "SIGTERM",
  25: "SIGXFSZ",
};

/** `status` is the script's own, for a job that left no notes. */
export function exitOf(notes: string[], status: number): Omit<Exit, "errors"> {
  const [stoppedBy, noted] = [
    valuesOf(notes, "stopped").at(0),
    Number(valuesOf(notes, "status").at(0) ?? status),
  ];
  const signal = LINUX_SIGNALS[noted - SIGNAL_STATUS] ?? null;
  const isAttached = valuesOf(notes, "attached").length > 0;
  return {
    code: signal ? null : noted,
    signal,
    wasStopped: stoppedBy !== undefined,
    hasLostLink: stoppedBy === "lost-link",
    isAttached,
    hasReadEmptyInput: valuesOf(notes, "input").some((listed) => READ_FILE.test(listed)),
    time: isAttached ? undefined : workloadTime(snapshotOf(notes)),
  };
}

/** Among several lines for one process, the first counts: it is from the moment when the run was stopped. */
export function snapshotOf(notes: string[]): Snapshot {
  const stats = valuesOf(notes, "stat").flatMap((line) => parseStat(line) ?? []);
  const firsts = new Map(stats.toReversed().map((stat) => [stat.pid, stat]));
  const uptime = valuesOf(notes, "uptime").at(0);
  return {
    uptime: uptime === undefined ? undefined : parseFloat(uptime),
    processes: stats.filter((stat) => firsts.get(stat.pid) === stat),
  };
}

function valuesOf(notes: string[], name: string): string[] {
  return notes.flatMap((note) => (note.startsWith(`${name} `) ? note.slice(name.length + 1) : []));
}
