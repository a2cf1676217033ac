// Why a host cannot record something, and the exact fix. We explain fixes, and never apply one.

import { UserError } from "../../base/errors";
import { remedyOfObstacle } from "../../base/remedy";
import type { Facts } from "./facts";

export interface Obstacle {
  code: string;
  cause: string;
  fix: string;
}

/** The highest `perf_event_paranoid` at which users may sample their own programs. */
const PARANOID_ALLOWING_USERS = 2;

const INSTALL_ON_UBUNTU = "sudo apt install linux-tools-common linux-tools-$(uname -r)";

export function asError(hostName: string, obstacle: Obstacle, action = "record"): UserError {
  const { cause, fix } = obstacle;
  return new UserError(`Cannot ${action} on ${hostName}. ${cause} ${fix}`, remedyOfObstacle(obstacle));
}

export function perfObstacle(facts: Facts): Obstacle | undefined {
  const { system, perf } = facts;
  if (system !== "Linux")
    return { code: "not-linux", cause: "It does not run Linux.", fix: "Choose a Linux host." };
  if (perf.works) return undefined;
  // Ubuntu, and Debian before 12, install a script that hands over to a perf for the running kernel.
  if (/perf not found for kernel/.test(perf.said)) {
    const cause = "Its perf is only a wrapper, with no perf for this kernel behind it.";
    return { code: "perf-wrapper", cause, fix: `Run "${INSTALL_ON_UBUNTU}".` };
  }
  const install = installCommand(facts);
  const how = install ? `Run "${install}"` : "Install the package that has Linux perf";
  return (
    permissionObstacle(perf.said, facts) ?? {
      code: "perf-missing",
      cause: `Cannot run ${perf.command} (${perf.said}).`,
      fix: `${how}, or give its path (--perf, or the perfPath setting).`,
    }
  );
}

/** A distribution's name does not tell its package manager: Amazon Linux 2 has yum, and 2023 has dnf. */
function installCommand({ distribution, packageManager }: Facts): string | undefined {
  if (packageManager === "apt")
    return distribution === "ubuntu" ? INSTALL_ON_UBUNTU : "sudo apt install linux-perf";
  return packageManager && `sudo ${packageManager} install perf`;
}

/** If what perf `said` is that the kernel refused it. */
export function permissionObstacle(said: string, facts: Facts): Obstacle | undefined {
  if (
    !/perf_event_paranoid|No permission to enable|perf_event_open.*(not permitted|Permission denied)/i.test(
      said,
    )
  )
    return undefined;
  const paranoidLevel = Number(
    /perf_event_paranoid setting is (-?\d+)/.exec(said)?.[1] ?? facts.paranoidLevel,
  );
  if (paranoidLevel > PARANOID_ALLOWING_USERS) {
    return {
      code: "paranoid",
      cause: `Permission denied: kernel.perf_event_paranoid is ${paranoidLevel}, which forbids profiling without root.`,
      fix:
        `Run "sudo sysctl kernel.perf_event_paranoid=${PARANOID_ALLOWING_USERS}", ` +
        `or let asmheat use sudo (--sudo, or a target's "sudo").`,
    };
  }
  return {
    code: "permission-denied",
    cause: "Permission denied: the kernel refused perf_event_open.",
    fix: "Check that the process is your own. A container needs the capability PERFMON (docker run --cap-add PERFMON).",
  };
}

export function pmuObstacle({ instanceType }: Facts): Obstacle {
  const fix = instanceType
    ? "Use a Graviton, a larger size, or a metal instance."
    : "Use a physical machine, or turn on the virtual PMU in the hypervisor.";
  return {
    code: "no-pmu",
    cause: "There are no hardware counters (no PMU), as in many virtual machines.",
    fix,
  };
}

/** Why there is no SPE device. The causes are tried in the order that they must be fixed in. */
export function speObstacle({
  architecture,
  cores,
  instanceType,
  spe,
  hasKpti,
  distribution,
}: Facts): Obstacle {
  const elsewhere = "Use a metal Graviton instance, such as c7g.metal, or another Neoverse server.";
  if (architecture !== "aarch64")
    return { code: "spe-not-arm", cause: "SPE is a feature of Arm servers.", fix: elsewhere };
  if (cores.length > 0 && cores.every(({ hasSpe }) => hasSpe === false)) {
    return { code: "spe-not-in-core", cause: `The ${cores[0].name} has no SPE.`, fix: elsewhere };
  }
  if (instanceType && !instanceType.includes("metal")) {
    const fix = `Use a metal size of the ${instanceType.split(".")[0]} family, or sample counters here.`;
    return {
      code: "spe-not-metal",
      cause: `${instanceType} is not a metal instance, and only those have SPE.`,
      fix,
    };
  }
  if (!spe.isDescribed) {
    const cause = "The firmware does not describe SPE to the kernel. Virtual machines never have it.";
    return {
      code: "spe-not-described",
      cause,
      fix: `On a physical server, turn it on in the firmware's settings. Otherwise: ${elsewhere}`,
    };
  }
  if (hasKpti) {
    const fix =
      'Add kpti=off to the kernel\'s command line, reboot, and run "sudo modprobe arm_spe_pmu". ' +
      "That drops a mitigation of Meltdown and KASLR leaks, so do it only on a host for profiling.";
    return {
      code: "spe-kpti",
      cause: "The SPE driver refuses to start while kernel page-table isolation (KPTI) is on.",
      fix,
    };
  }
  if (spe.isDriverLoaded) {
    return {
      code: "spe-driver-failed",
      cause: "The SPE driver is loaded, but did not start.",
      fix: 'See "sudo dmesg | grep arm_spe"; if it mentions the profiling buffer, boot with kpti=off.',
    };
  }
  const install =
    distribution === "ubuntu"
      ? 'Run "sudo apt install linux-modules-extra-$(uname -r)"'
      : "Install a kernel built with CONFIG_ARM_SPE_PMU";
  const fix = `${spe.isModuleInstalled ? "Run" : `${install}, then run`} "sudo modprobe arm_spe_pmu".`;
  return { code: "spe-module", cause: "The arm_spe_pmu module is not loaded.", fix };
}
