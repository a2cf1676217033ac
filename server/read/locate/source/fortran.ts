// The procedures of a Fortran file, in free or fixed form.

import type { SourceFunction } from "../../../api/source";

const STRING_OR_COMMENT = /"[^"]*"|'[^']*'|!.*/g;
const FIXED_FORM_COMMENT = /^[c*]/i;
/** Types and words such as `pure` may come first. */
const PROCEDURE = /(?:^|[\s)])(?:subroutine|function|program|module\s+procedure)\s+([a-z]\w*)/i;
const END = /^(?:\d+\s+)?end\s*(?:$|(?:subroutine|function|program|procedure)\b)/i;

/** A procedure that contains others ends where they start. Names are in lower case, as compilers write them. */
export function fortranFunctions(text: string, isFixedForm: boolean): SourceFunction[] {
  const functions: SourceFunction[] = [];
  let open: SourceFunction | undefined;
  let interfaces = 0;
  text.split("\n").forEach((content, index) => {
    const line = index + 1;
    if (isFixedForm && FIXED_FORM_COMMENT.test(content.replace("\ufeff", ""))) return;
    const statement = content.replace(STRING_OR_COMMENT, "").trim();
    if (open && statement) open.lastLine = line;
    // An interface only declares procedures.
    if (/^(abstract\s+)?interface\b(?!\s*=)/i.test(statement)) interfaces++;
    else if (/^end\s*interface\b/i.test(statement)) interfaces = Math.max(0, interfaces - 1);
    if (interfaces > 0) return;
    const name = PROCEDURE.exec(statement)?.[1].toLowerCase();
    if (END.test(statement) || /^contains$/i.test(statement)) open = undefined;
    else if (name) functions.push((open = { name, firstLine: line, nameLine: line, lastLine: line }));
  });
  return functions;
}
