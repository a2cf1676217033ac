// A listing's URI holds its function's key, so an open tab follows the function into the next run.

import { URI } from "vscode-uri";
import type { FunctionKey } from "../../api/profile";
import { ANALYSIS_KEY, LISTING_SCHEME } from "../../api/requests/protocol";
import { printable, truncate } from "../../base/text";

/** The editor picks the listing's language by this. */
const EXTENSION = ".heat";
const MAX_TITLE_LENGTH = 60;

export function listingUri(
  { path, build, symbol, copy, title }: FunctionKey & { title: string },
  isRecorded: boolean,
): string {
  const name = printable(truncate(title, MAX_TITLE_LENGTH)).replace(/[/\\]/g, "∕");
  const query = new URLSearchParams({
    path,
    build: String(build),
    symbol,
    copy: String(copy),
    ...(isRecorded ? {} : { [ANALYSIS_KEY]: "1" }),
  }).toString();
  return URI.from({
    scheme: LISTING_SCHEME,
    path: `/${name}${isRecorded ? "" : " (analysis)"}${EXTENSION}`,
    query,
  }).toString();
}

export function keyOfListing(uri: string): FunctionKey {
  const query = new URLSearchParams(URI.parse(uri).query);
  const text = (name: string): string => query.get(name) ?? "";
  return {
    path: text("path"),
    build: Number(text("build")),
    symbol: text("symbol"),
    copy: Number(text("copy")),
  };
}

export function isListing(uri: string): boolean {
  return URI.parse(uri).scheme === LISTING_SCHEME;
}
