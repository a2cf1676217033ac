// Names an instruction in a conclusion.

import type { InstructionRef } from "../api/instructionRef";
import { printable, truncate } from "../base/text";
import type { Op } from "./code";

const MAX_NAME_LENGTH = 60;

/** A branch's target is given by name, as in the listing. A name from a binary must not end a code span. */
export function refOf({
  index,
  address,
  mnemonic,
  text,
  instruction: { target, destination },
}: Op): InstructionRef {
  const name = destination && printable(truncate(destination.name, MAX_NAME_LENGTH)).replaceAll("`", "'");
  return {
    index,
    address,
    mnemonic,
    text: target !== undefined && name ? text.replace(/\S+$/, () => name) : text,
  };
}
