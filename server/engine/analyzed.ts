// Hands an annotated function to the analysis, with what that needs from the binary and the recording.

import { Analysis } from "../analysis/analysis";
import type { Evidence } from "../analysis/evidence";
import { coreNamed, coreOfRecording, NO_CORE } from "../isa/cores/choose";
import type { CoreChoice } from "../isa/cores/model";
import type { Annotation } from "../profile/annotation";
import { withSumsForParts } from "../profile/events";
import { functionCodeOf } from "../profile/functionCode";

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
  const { events, heatEvents, mainEvent } = profile;
  const speEvents = heatEvents.filter((event) => !events.includes(event) && !event.ratio);
  // SPE counts operations. With no clock beside it, latency is the nearest thing to time.
  const latency = speEvents.find(({ name, samples }) => name === "latency" && samples > 0);
  return {
    events: withSumsForParts(events),
    speEvents,
    mainEvent: (mainEvent.kind === "spe" && latency) || mainEvent,
    total: subject.cost,
    costs: instructions.map(({ cost }) => cost),
  };
}
