// The processes that could be attached to.

import type { RunningProcess } from "../../protocol";
import { printable, truncate } from "../../support/text";
import type { Host } from "./host";

/** Fields of `/proc/PID/stat`, counted from the one after the command's name. */
const Field = { state: 0, userTicks: 11, systemTicks: 12 } as const;
const TICKS_PER_SECOND = 100;
const MAX_COMMAND_LENGTH = 200;

/** Only one's own processes, and no kernel threads, have an `exe` link that can be followed. */
const LIST = `
for process in /proc/[0-9]*; do
  [ -e "$process/exe" ] && read -r stat < "$process/stat" || continue
  report stat "$stat"
  report command "$(tr '\\000\\n' '  ' < "$process/cmdline")"
done 2>/dev/null`;

/** Those that are running now come first, and then those that have used the most CPU time. */
export async function listProcesses(host: Host): Promise<RunningProcess[]> {
  const { reports } = await host.ask(LIST);
  const processes = reports.flatMap(({ name, value }, index) => {
    const [, pid, program, rest] = (name === "stat" && /^(\d+) \((.*)\) (.*)$/.exec(value)) || [];
    const command = reports.at(index + 1)?.value.trim() ?? "";
    if (!pid || command.includes("@asmheat-") || command.includes("\\100asmheat-")) return [];
    const fields = rest.split(" ");
    const cpuSeconds =
      (Number(fields[Field.userTicks]) + Number(fields[Field.systemTicks])) / TICKS_PER_SECOND;
    const described = { name: printable(program), command: printable(truncate(command, MAX_COMMAND_LENGTH)) };
    return [{ pid: Number(pid), ...described, cpuSeconds, isBusy: fields[Field.state] === "R" }];
  });
  return processes.sort((a, b) => Number(b.isBusy) - Number(a.isBusy) || b.cpuSeconds - a.cpuSeconds);
}
