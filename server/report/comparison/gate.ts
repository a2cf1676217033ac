// What a gate found, in a sentence.

import type { Gate } from "../../api/comparison";
import { percentText } from "./figures";

export function gateText({ outcome, checks, threshold }: Gate): string {
  const listed = checks.filter((check) => check.outcome === outcome);
  const list = listed.map(checkText).join(", ");
  if (outcome === "regression") return `${list}: beyond noise and over the threshold of ${threshold}%.`;
  if (outcome === "passed") return `${list}: within the threshold of ${threshold}%.`;
  return `${list}${list ? ": " : ""}these runs do not rule out a regression of over ${threshold}%.`;
}

function checkText({ figure: { title, change }, outcome, atMost }: Gate["checks"][number]): string {
  const isBounded = outcome !== "regression" && atMost !== null;
  const bound = isBounded ? ` (at most ${percentText({ before: 100, after: 100 + atMost })})` : "";
  return `${title} ${percentText(change)}${bound}`;
}
