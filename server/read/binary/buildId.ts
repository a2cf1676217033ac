export const SYSTEM_DEBUG_FOLDER = "/usr/lib/debug";

const KEY_DIGITS = 40;

/** A build id in the form that can be compared. perf cuts ids to 20 bytes, and older perf pads them to 20. */
export function buildIdKey(buildId: string): string {
  return buildId.slice(0, KEY_DIGITS).padEnd(KEY_DIGITS, "0");
}

/** The id as the linker wrote it, if perf padded one of 8 or 16 bytes. */
export function withoutPadding(buildId: string): string {
  return buildId.length === KEY_DIGITS ? buildId.replace(/0{24}$|0{8}$/, "") : buildId;
}

export function isSameBuild(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && b !== undefined && buildIdKey(a) === buildIdKey(b);
}

/** Where `.build-id` folders keep a build: the first byte names a subfolder. */
export function buildIdPath(buildId: string): string {
  return `.build-id/${buildId.slice(0, 2)}/${buildId.slice(2)}`;
}
