import { comparedRun } from "../../server/engine/compare/runs";
import { OpenProfile } from "../../server/engine/open/openProfile";
import { openProfile } from "../../server/measure/runs/openProfile";

export const runIn = async (file: string) => comparedRun(new OpenProfile(await openProfile(file)));

/** Each side is one recording, or a list of repeats. */
export async function sidesOf(before: string | string[], after: string | string[]) {
  const open = (files) => Promise.all([files].flat().map(runIn));
  return { before: await open(before), after: await open(after) };
}
