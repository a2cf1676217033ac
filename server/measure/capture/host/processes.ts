// The processes that could be attached to.

import type { RunningProcess } from "../../../api/measuring";
import { printable, truncate } from "../../../base/text";
import { parseStat } from "../procStat";
import type { Host } from "./host";

const MAX_COMMAND_LENGTH = 200;

/** Only one's own processes, and no kernel threads, have an `exe` link that can be followed. */
const LIST = `
for process in /proc/[0-9]*; do
  [ -e "$process/exe" ] && read -r stat < "$process/stat" || continue
  report stat "$stat"
  report command "$(tr '\\000\\n' '  ' < "$process/cmdline")"
done 2>/dev/null`;

/** The processes that are running now come first, and then those that have used the most CPU time. */
export async function listProcesses(host: Host): Promise<RunningProcess[]> {
  const { reports } = await host.ask(LIST);
  const processes = reports.flatMap(({ name, value }, index) => {
    const stat = name === "stat" ? parseStat(value) : undefined;
    const command = reports.at(index + 1)?.value.trim() ?? "";
    if (!stat || command.includes("@asmheat-") || command.includes("\\100asmheat-")) return [];
    const { pid, own, state } = stat;
    const described = {
      name: printable(stat.name),
      command: printable(truncate(command, MAX_COMMAND_LENGTH)),
    };
    return [{ pid, ...described, cpuSeconds: own.user + own.system, isBusy: state === "R" }];
  });
  return processes.sort((a, b) => Number(b.isBusy) - Number(a.isBusy) || b.cpuSeconds - a.cpuSeconds);
}
