// What the analysis says of one source line, for its hover: the answers there, and the ends of skid flags.

import type { Location } from "vscode-languageserver";
import { SKID_RULE } from "../../api/analysis";
import type { Answer } from "../../api/explain";
import type { SourcePosition } from "../../api/requests/protocol";
import { groupBy } from "../../base/collections";
import { unlessRefused } from "../../base/errors";
import { worthSaying } from "../../report/briefAnswers";
import { type Mark, marksOf } from "../../report/listing/marks";
import { cursorAt } from "./editorFiles";
import type { ListingView } from "./listingView";
import type { ProfileView } from "./profileView";

/** A function that was inlined all over is looked at only where it is hottest. */
const MAX_HOSTS = 4;

/** One for each cause. The program's come first, since they add up a line that was compiled twice. */
export async function answersAt(shown: ProfileView, position: SourcePosition): Promise<Answer[]> {
  const ofHosts = (await hostsAt(shown, position)).flatMap(({ listing }) => listing.answers);
  const all = worthSaying([...(await shown.session.answers(shown.view)), ...ofHosts]);
  const here = all.filter((answer) => isAt(shown.sourceOf(answer), position));
  const known = here.filter(({ limit }) => limit.cause !== "unknown");
  return firstOfEach(known.length > 0 ? known : here, ({ limit }) => limit.cause);
}

/** A line can be both a suspect and a culprit. Where both ends of one flag are on it, the suspect's says it all. */
export async function skidMarksAt(shown: ProfileView, position: SourcePosition): Promise<Mark[]> {
  const marks = (await hostsAt(shown, position)).flatMap((host) =>
    host.listing.analysis.findings
      .filter(({ rule }) => rule === SKID_RULE)
      .flatMap((flag) => marksOf(flag).find(({ at }) => isAt(host.sourceOf(at), position)) ?? []),
  );
  return firstOfEach(marks, ({ role }) => role);
}

/** Code with no samples of its own may still be blamed, and then it is in a hot function. */
async function hostsAt(shown: ProfileView, position: SourcePosition): Promise<ListingView[]> {
  const { session, view } = shown;
  const cursor = cursorAt(position);
  const sampled = session.placesAt(cursor, view).map((place) => place.function);
  const { estimates } = await session.sourceHeat(cursor.path, view);
  const isBlamed = estimates.some(({ line }) => line === cursor.line);
  const hosts = sampled.length === 0 && isBlamed ? session.hotFunctions(view) : sampled;
  const listings = hosts.slice(0, MAX_HOSTS).map((ref) => unlessRefused(() => shown.listingOf(ref)));
  return (await Promise.all(listings)).flatMap((listing) => listing ?? []);
}

function isAt(location: Location | undefined, { uri, line }: SourcePosition): boolean {
  return location?.uri === uri && location.range.start.line === line;
}

function firstOfEach<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...groupBy(items, keyOf).values()].map(([first]) => first);
}
