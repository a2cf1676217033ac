// Whether runs were made on the same kind of machine.

import { both } from "../../api/comparison";
import type { Profile } from "../../profile/profile";
import { Machine } from "../../read/binary/elf";
import type { Sides } from "./sides";

const MACHINE_NAMES: Partial<Record<number, string>> = {
  [Machine.x86_64]: "x86_64",
  [Machine.aarch64]: "aarch64",
  [Machine.i386]: "i386",
  [Machine.arm]: "arm",
};

/** The largest way in which the machines are known to differ. */
export function machineGap(sides: Sides): "architecture" | "cpu" | undefined {
  const profiles = both(sides).flatMap((runs) => runs.map(({ profile }) => profile));
  if (differ(profiles.map(architectureOf))) return "architecture";
  const ids = profiles.map(({ recording }) => recording.cpuId);
  return differ(ids) || differ(profiles.map(({ recording }) => recording.setup?.cpuName)) ? "cpu" : undefined;
}

/** The architecture of the hottest code, which a 32-bit program does not share with its host. */
export function architectureOf({ sampledModules, recording }: Profile): string | undefined {
  const machine = sampledModules.find(({ recorded, binary }) => recorded.kind === "file" && binary)?.binary
    ?.machine;
  return MACHINE_NAMES[machine ?? 0] ?? recording.setup?.architecture;
}

export function describeMachine(profile: Profile): string {
  const { hostName, cpuName } = profile.recording.setup ?? {};
  return [hostName, architectureOf(profile), cpuName].filter(Boolean).join(", ");
}

/** What is unknown differs from nothing. */
export function differ(values: (string | undefined)[]): boolean {
  return new Set(values.filter((value) => value !== undefined)).size > 1;
}
