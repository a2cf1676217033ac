// A listing's URI names its function by symbol, not by address, so an open tab follows it into the next run.

import { URI } from "vscode-uri";
import { ANALYSIS_KEY, LISTING_SCHEME } from "../../api/requests/protocol";
import { getOrCreate } from "../../base/collections";
import { UserError } from "../../base/errors";
import { printable, truncate } from "../../base/text";
import type { ProfiledFunction, ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { withoutCloneSuffix } from "../../read/binary/names";
import { shortName } from "../../report/listing";

/** The editor picks the listing's language by this. */
const EXTENSION = ".heat";
const MAX_TITLE_LENGTH = 60;

/** Each switch of event lists hundreds of functions again. */
const known = new WeakMap<ProfiledFunction, string>();

export function listingUri(profile: Profile, subject: ProfiledFunction): string {
  return getOrCreate(known, subject, () => makeUri(profile, subject));
}

function makeUri(profile: Profile, { module, code, label }: ProfiledFunction): string {
  const symbol = code?.routine.symbols.at(0)?.name ?? label;
  // Static functions may share a name.
  const copy = code?.binary.routinesWithSymbol(symbol).indexOf(code.routine) ?? 0;
  const { path } = module.recorded;
  const suffix = label.slice(withoutCloneSuffix(label).length).replace(/ \[clone |\]/g, "");
  const title = printable(truncate(shortName(withoutCloneSuffix(label)) + suffix, MAX_TITLE_LENGTH)).replace(
    /[/\\]/g,
    "∕",
  );
  const query = new URLSearchParams({
    path,
    build: String(buildsAt(profile, path).indexOf(module)),
    symbol,
    copy: String(copy),
    ...(profile.isRecorded ? {} : { [ANALYSIS_KEY]: "1" }),
  }).toString();
  const kind = profile.isRecorded ? "" : " (analysis)";
  return URI.from({ scheme: LISTING_SCHEME, path: `/${title}${kind}${EXTENSION}`, query }).toString();
}

export function functionOfListing(profile: Profile, uri: string): ProfiledFunction {
  const query = new URLSearchParams(URI.parse(uri).query);
  const module = buildsAt(profile, query.get("path")).at(Number(query.get("build")));
  const routine = module?.binary?.routinesWithSymbol(query.get("symbol") ?? "").at(Number(query.get("copy")));
  if (module && routine) return module.functionOf(routine);
  throw new UserError(`This function is not in the ${profile.isRecorded ? "open profile" : "latest build"}.`);
}

export function binaryOfListing(uri: string): string {
  return new URLSearchParams(URI.parse(uri).query).get("path") ?? "";
}

/** A run that rebuilds its program maps several files at one path. */
function buildsAt(profile: Profile, path: string | null): ProfiledModule[] {
  return profile.modules.filter(({ recorded }) => recorded.path === path);
}
