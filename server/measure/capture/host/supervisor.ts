// Runs a long command on a host so that nothing outlives us. The script there listens on stdin: we send a
// heartbeat, and "stop" to end the command gracefully. If stdin closes or falls silent, we are gone. The script then
// ends what it started, and removes its folder unless that holds a recording that is worth fetching later.

import { followersFunction } from "./family";
import { EMPTY_INPUT, NOTE_INPUT, NOTES_FILE, REPORT_NOTES } from "./notes";

/** In a run's folder. A recording outlasts its run, until it is fetched, if it is marked as finished. */
export const RECORDING_FILE = "perf.data";
export const FINISHED_FILE = "finished";
export const FOLDER_PREFIX = '"${TMPDIR:-/tmp}"/asmheat-run-';

/** A link that is silent this long has dropped, even if neither end was told. */
export const SILENCE_SECONDS = 20;
const STOP_GRACE_SECONDS = 2;
/**
 * The job's processes have it in their environment. It is not spelled out, since sshd and sudo may put the script's own text
 * into the environment of the shells that run it.
 */
const MARK = "ASMHEAT_RUN=${folder##*-}";

/** What a job writes for its own folder, and to start its command. The names leave others free for its variables. */
export const JOB_FOLDER = '"$asmheat_folder"';
export const EXEC = "exec $asmheat_apart";
/** For a job that runs several commands: ends whatever the last one left running. */
export const END_STRAGGLERS = "kill -KILL $(followers) 2>/dev/null";
/**
 * For a job to run just before `EXEC`, to learn the CPU time of its command's children. The kernel tells that only
 * until the command has been waited for, so this suspends the shell that would wait, until `release` has looked.
 */
export const KEEP_TIME = `echo "$asmheat_parent" > ${JOB_FOLDER}/parent && kill -STOP "$asmheat_parent"`;

export interface JobScript {
  /** Shell code that ends by starting the command with `EXEC`. */
  script: string;
  /** Shell code that undoes what the script did. It runs on the host even if we are gone. */
  cleanup?: string;
  /** If we are gone, the command is stopped gracefully, and its recording stays to be fetched. */
  isFetchable?: boolean;
}

const WAYS_TO_END = `
leader() { cat "$folder/pid" 2>/dev/null; }
note() { printf '%s\\n' "$*" >> "$folder/${NOTES_FILE}"; } 2>/dev/null
note_stats() { for pid; do read -r line < "/proc/$pid/stat" && note stat "$line"; done; } 2>/dev/null
abandon() {
  set -- $(leader)
  doomed="$1 $(followers "$1") $(cat "$folder/parent")"
  rm -rf "$folder"
  kill -KILL $doomed
} 2>/dev/null
halt() {
  [ -e "$folder/stopped" ] && return
  # Listed first, because a process whose parent has ended can no longer be traced.
  followers "$(leader)" > "$folder/stopped"
  note stopped "$1"
  note uptime "$(cat /proc/uptime)"
  note_stats $(leader) $(cat "$folder/stopped")
  kill -INT $(leader)
  sleep ${STOP_GRACE_SECONDS}
  [ -e "$folder/pid" ] && kill -KILL $(cat "$folder/stopped") $(followers "$(leader)")
} >/dev/null 2>&1
release() {
  read -r parent < "$folder/parent" && read -r pid < "$folder/pid" && read -r line < "/proc/$pid/stat" || return
  case \${line##*) } in Z*) note stat "$line"; kill -CONT "$parent" ;; esac
} 2>/dev/null`;

/** perf would die of writing its last words to a closed link, and leave its file unfinished. */
const ABSORB_ERRORS = `
mkfifo "$folder/errors" || { rm -rf "$folder"; exit 1; }
(trap '' PIPE HUP; cat >&2; exec cat >/dev/null 2>&1) < "$folder/errors" >/dev/null 3<&- &
exec 4> "$folder/errors"`;

export function supervisor(id: string, { script, cleanup = "", isFetchable = false }: JobScript): string {
  const lose = isFetchable ? "halt lost-link" : "abandon";
  return `
folder=${FOLDER_PREFIX}${id}
mkdir -m 700 "$folder" || exit 1
trap : PIPE HUP${cleanup && " TERM"}
${followersFunction(MARK)}
${WAYS_TO_END}
beat() { echo > "$folder/beat"; } 2>/dev/null
listen() {
  while read -r word; do
    beat
    [ "$word" = go ] && return
    [ "$word" = stop ] && { halt user & }
    release
    set -- $(ls -ln "$folder/${RECORDING_FILE}" 2>/dev/null)
    report size "\${5:-0}"
  done
  return 1
}
exec 3<&0 </dev/null
(
  silence=0
  while [ -d "$folder" ] && sleep 1; do
    release
    if [ -s "$folder/beat" ]; then silence=0; : > "$folder/beat"; else silence=$((silence + 1)); fi
    if [ $silence -lt ${SILENCE_SECONDS} ]; then :; elif [ -e "$folder/pid" ]; then ${lose}; else abandon; fi
  done
) >/dev/null 2>&1 3<&- &
watchdog=$!
report folder "$folder"
listen <&3 || { abandon; exit 1; }
(trap : PIPE HUP; listen; ${lose}) <&3 &
listener=$!
${isFetchable ? ABSORB_ERRORS : "exec 4>&2"}
${EMPTY_INPUT}
{ (
  trap : PIPE HUP${cleanup && " TERM"}
  read -r asmheat_parent rest < /proc/self/stat
  (
  exec 2>&4 3<&- 4>&-
  read -r self rest < /proc/self/stat
  echo "$self" > "$folder/pid" && [ ! -e "$folder/stopped" ] || exit 1
  export ${MARK}
  # In a session of its own, the command cannot take us with it by signalling its process group.
  asmheat_folder=$folder asmheat_apart=$(command -v setsid)
${script}
  )
  exit $?
); } 2>/dev/null
status=$?
exec 4>&-
kill $watchdog $listener 2>/dev/null
rm -f "$folder/pid" "$folder/parent"
[ -e "$folder/stopped" ] && kill -KILL $(cat "$folder/stopped") $(followers) 2>/dev/null
${cleanup}
note status $status
${NOTE_INPUT}
${isFetchable ? `[ -s "$folder/${RECORDING_FILE}" ] && : > "$folder/${FINISHED_FILE}"` : ""}
[ -d "$folder" ] || report problem "It heard nothing from us for ${SILENCE_SECONDS} seconds, and ended the run. Was this machine asleep? Run it again."
${REPORT_NOTES}
if ! report ended 2>/dev/null && [ ! -e "$folder/${FINISHED_FILE}" ]; then abandon
elif [ ! -s "$folder/${RECORDING_FILE}" ]; then rm -rf "$folder"
fi
exit $status`;
}
