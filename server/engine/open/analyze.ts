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
    footprints: footprintsIn(profile, subject),
  };
}

function footprintsIn(
  { recording: { footprints } }: Profile,
  subject: ProfiledFunction,
): Evidence["footprints"] {
  if (!footprints) return undefined;
  const { path, buildId } = subject.module.recorded;
  const own = footprints.functions.filter((each) => each.module === path && each.buildId === buildId);
  const accesses = own.flatMap(({ accesses }) => accesses);
  return {
    byAddress: new Map(accesses.map((access) => [access.address, access])),
    loops: new Map(own.flatMap(({ loops }) => loops).map((loop) => [loop.address, loop])),
    caches: footprints.caches,
  };
}
