// Hands an annotated function to the analysis, with what that needs from the binary and the recording.

import { Analysis } from "../../analysis/analysis";
import type { Evidence } from "../../analysis/evidence";
import { withSumsForParts } from "../../api/event";
import { coreNamed, coreOfRecording, NO_CORE } from "../../isa/cores/choose";
import type { CoreChoice } from "../../isa/cores/model";
import type { Annotation } from "../../profile/annotation";
import { costEventOf } from "../../profile/events";
import { functionCodeOf } from "../../profile/functionCode";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";

/** `coreName` overrides the recording's core. */
export async function analyze(annotation: Annotation, coreName?: string): Promise<Analysis> {
  return new Analysis(
    await functionCodeOf(annotation),
    coreOf(annotation, coreName),
    annotation.profile.isRecorded ? evidenceOf(annotation) : undefined,
  );
}

function coreOf({ architecture, profile }: Annotation, coreName: string | undefined): CoreChoice {
  if (architecture === "arm") return NO_CORE;
  return coreName
    ? coreNamed(architecture, coreName)
    : coreOfRecording(architecture, profile.recording.cpuId);
}

function evidenceOf({ profile, subject, instructions }: Annotation): Evidence {
  const { events, heatEvents } = profile;
  const speEvents = heatEvents.filter((event) => !events.includes(event) && !event.ratio);
  return {
    events: withSumsForParts(events),
    speEvents,
    samplesAllOperations: !profile.recording.problems.some(({ code }) =>
      ["spe-filtered", "spe-truncated"].includes(code),
    ),
    mainEvent: costEventOf(profile),
    total: subject.cost,
    costs: instructions.map(({ cost }) => cost),
    registers: registerFindingsIn(profile, subject),
    branchHistories: branchHistoriesIn(profile, subject),
  };
}

function branchHistoriesIn(profile: Profile, subject: ProfiledFunction): Evidence["branchHistories"] {
  const { branches } = profile.recording;
  if (!branches) return undefined;
  const { module, sites } = subject;
  const sampled = new Set(sites.map(({ address }) => address));
  return branches.historiesIn(module.recorded.index, costEventOf(profile).index, (offset) => {
    const address = module.binary?.addressOf(offset);
    return address !== undefined && sampled.has(address) ? address : undefined;
  });
}

function registerFindingsIn({ recording }: Profile, subject: ProfiledFunction): Evidence["registers"] {
  if (!recording.registerFindings) return undefined;
  const { functions, caches, hertz } = recording.registerFindings;
  const { path, buildId } = subject.module.recorded;
  const own = functions.filter((each) => each.module === path && each.buildId === buildId);
  const byAddress = <T extends { address: number }>(all: T[]): Map<number, T> =>
    new Map(all.map((each) => [each.address, each]));
  return {
    footprints: byAddress(own.flatMap(({ accesses }) => accesses)),
    loops: byAddress(own.flatMap(({ loops }) => loops)),
    caches,
    hertz,
  };
}
