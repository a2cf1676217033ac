import { formatAddress } from "../base/address";
import { printable, truncate } from "../base/text";
import type { Op } from "./code";

const MAX_NAME_LENGTH = 60;

/** Names an instruction in a message: "`ldr x0, [x1]` at 0x1340". */
export function cite(op: Op): string {
  return `${quote(op)} at ${formatAddress(op.address)}`;
}

/** With a branch's target by name, as in the listing. A name from a binary must not end the code span. */
export function quote({ text, instruction: { target, destination } }: Op): string {
  const name = destination && printable(truncate(destination.name, MAX_NAME_LENGTH)).replaceAll("`", "'");
  return `\`${target !== undefined && name ? text.replace(/\S+$/, () => name) : text}\``;
}
