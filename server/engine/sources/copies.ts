// From a source function to its code, in a binary that has no recording.

import type { FoundCopies, SourceFunction } from "../../api/source";
import { UserError } from "../../base/errors";
import type { Frame } from "../../model/frame";
import { sharedCodeProblem } from "../../profile/aliases";
import { mayBeFrom } from "../../profile/lookup";
import { NameQuery } from "../../profile/matching";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { sourceOf } from "../../profile/sourceCost";
import { absenceMessage, copiesMessage, findCopies, mainPartsFirst } from "../../profile/unrecorded";
import { spansLine } from "../../read/locate/source/functions";
import type { OpenProfile } from "../open/openProfile";
import type { Document } from "./documents";
import type { LineMaps } from "./lineMaps";

type FrameTest = (frame: Frame, host: ProfiledFunction) => boolean;

export function copiesOf(
  { profile, handles }: OpenProfile,
  lineMaps: LineMaps,
  document: Document,
  source: SourceFunction,
): FoundCopies {
  const isInside: FrameTest = (frame, host) => {
    const file = sourceOf(profile, host, frame);
    return (
      file?.path === document.realPath() &&
      spansLine(source, lineMaps.of(file, document)(frame.line)?.line ?? 0)
    );
  };
  const own = ownCopies(profile, document, source, isInside);
  if (own.length > 0)
    return { copies: own.map((host) => ({ function: handles.ref(host) })), problems: profile.problems };

  const copies = findCopies(profile, isInside, document.names);
  if (copies.length === 0) throw new UserError(absenceMessage(profile, source.name));
  const [{ host, address }] = copies;
  const outermost = host.module.binary?.framesAt(address).at(-1);
  // A macro can give a function another name than its source shows.
  const isInlined = !outermost || !isInside(outermost, host);
  return {
    copies: copies.map((copy) => ({ function: handles.ref(copy.host), address: copy.address })),
    message: isInlined ? copiesMessage(source.name, copies) : undefined,
    problems: profile.problems,
  };
}

/** The compiled functions of its name. Debug info tells overloads and namesakes apart. */
function ownCopies(
  profile: Profile,
  { names: [fileName] }: Document,
  source: SourceFunction,
  isInside: FrameTest,
): ProfiledFunction[] {
  const own = new NameQuery(source.name).matchesIn(profile.modules, false).filter(({ subject: host }) => {
    // Folded functions have the lines of only one of them.
    const frame = sharedCodeProblem(host)
      ? undefined
      : host.code?.binary.framesAt(host.code.routine.start).at(-1);
    return frame ? isInside(frame, host) : mayBeFrom(host.code?.routine.symbols[0].file?.name, fileName);
  });
  // Where only closures are left, the function was inlined. Its lines then lead to all of its code.
  const isWhole = own.some(({ subject, isNested }) => !isNested || !subject.module.binary?.hasDebugInfo);
  return isWhole ? mainPartsFirst(own.map(({ subject }) => subject)) : [];
}
