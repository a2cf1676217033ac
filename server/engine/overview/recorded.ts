// What was recorded, and where.

import type { Recorded } from "../../api/overview";
import { withoutSecrets } from "../../base/secrets";
import { baseName } from "../../base/text";
import { coreOf, parseMidr } from "../../isa/cores/ids";
import { runOf } from "../../measure/runs/openProfile";
import type { Profile } from "../../profile/profile";

export function recordedOf(profile: Profile): Recorded {
  const { setup, cpuId, modifiedMs } = profile.recording;
  const run = runOf(profile);
  const command = run?.manifest.command.length ? run.manifest.command : setup?.command;
  const midr = parseMidr(cpuId);
  const core = midr === undefined ? setup?.cpuName : coreOf(midr).name;
  return {
    title: run?.name ?? programOf(profile),
    command: command?.length ? withoutSecrets(command) : undefined,
    isAttached: setup?.isAttached === true,
    machine: [
      ...new Set(
        [run?.manifest.host, setup?.hostName, core, setup?.architecture].flatMap((part) => part || []),
      ),
    ],
    time: new Date(run?.manifest.time ?? modifiedMs).toISOString(),
    frequencies: setup?.events.map(({ frequency }) => frequency ?? null) ?? [],
    path: profile.shownPath,
    run: run && { id: run.id, name: run.name, notes: run.notes },
  };
}

/** A recording of a whole machine has only its file's name. */
function programOf(profile: Profile): string {
  const { setup, threads } = profile.recording;
  const started = setup?.isAttached
    ? undefined
    : (runOf(profile)?.manifest.command.at(0) ?? setup?.command?.at(0));
  const [name, other] = new Set(threads.map(({ processName }) => processName));
  return baseName(started || (other === undefined && name) || profile.shownPath);
}
