// From a place in the source to that function's code, in a binary that has no recording.

import type { TextDocument } from "vscode-languageserver-textdocument";
import type { AnalyzedCode } from "../../api/requests/protocol";
import { formatAddress } from "../../base/address";
import { UserError } from "../../base/errors";
import { printable } from "../../base/text";
import type { Frame } from "../../model/frame";
import { sharedCodeProblem } from "../../profile/aliases";
import { mayBeFrom } from "../../profile/lookup";
import { NameQuery } from "../../profile/matching";
import type { ProfiledFunction } from "../../profile/module";
import { sourceOf } from "../../profile/sourceCost";
import { absenceMessage, copiesMessage, findCopies, mainPartsFirst } from "../../profile/unrecorded";
import { type SourceFunction, spansLine } from "../../read/locate/source/functions";
import { namesOf, realPathOf } from "./editorFiles";
import { listingUri } from "./listingUri";
import type { ProfileView } from "./profileView";

type FrameTest = (frame: Frame, host: ProfiledFunction) => boolean;

export function findUnrecorded(
  view: ProfileView,
  document: TextDocument,
  source: SourceFunction,
): AnalyzedCode {
  const { profile } = view;
  const isInside = frameTest(view, document, source);
  const placeOf = (host: ProfiledFunction): AnalyzedCode["places"][number] => ({
    name: printable(host.label),
    listing: listingUri(profile, host),
  });
  const own = ownCopies(view, document, source, isInside);
  if (own.length > 0) return { places: own.map(placeOf), problems: profile.problems };
  const copies = findCopies(profile, isInside, namesOf(document.uri));
  if (copies.length === 0) throw new UserError(absenceMessage(profile, source.name));
  const [{ host, address }] = copies;
  const outermost = host.module.binary?.framesAt(address).at(-1);
  // A macro can give a function another name than its source shows.
  const isInlined = !outermost || !isInside(outermost, host);
  return {
    places: copies.map((copy) => ({ ...placeOf(copy.host), address: formatAddress(copy.address) })),
    message: isInlined ? copiesMessage(source.name, copies) : undefined,
    problems: profile.problems,
  };
}

function frameTest(
  { profile, editor }: ProfileView,
  document: TextDocument,
  source: SourceFunction,
): FrameTest {
  const realPath = realPathOf(document.uri);
  return (frame, host) => {
    const file = sourceOf(profile, host, frame);
    if (file?.path !== realPath) return false;
    return spansLine(source, editor.lineMap(file, document)(frame.line)?.line ?? 0);
  };
}

/** The compiled functions of its name. Debug info tells overloads and namesakes apart. */
function ownCopies(
  { profile }: ProfileView,
  document: TextDocument,
  source: SourceFunction,
  isInside: FrameTest,
): ProfiledFunction[] {
  const [fileName] = namesOf(document.uri);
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
