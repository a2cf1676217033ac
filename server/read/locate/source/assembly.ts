// The functions of an assembly file: GNU, NASM or Go style.

import type { SourceFunction } from "../../../api/source";

const LABEL = /^\s*([A-Za-z_$][\w.$]*)\s*:/;
const DECLARATION = /^[^\S\n]*\.?(?:globa?l|weak|type)[ \t]+([\w.$]+(?:[ \t]*,[ \t]*[\w.$]+)*)/gim;
const CALL = /\b(?:callq?|bl)[ \t]+([\w.$]+)/gi;
/** Go's `TEXT ·name(SB)`, and the usual macros: `ENTRY(name)`, `SYM_FUNC_START(name)`, `function name`. */
const OPENING_MACRO =
  /^\s*(?:TEXT\s+[^\s(]*?([\w]+)(?:<\w*>)?\(SB\)|(?:\w*(?:ENTRY|FUNC_START)\w*\s*\(|(?:function|func|cglobal)\s)\s*(\w+))/;
const CLOSING = /^\s*(?:\.size\s|(?:END|SYM_FUNC_END\w*)\s*\(|endfunc\b)/;

export function assemblyFunctions(text: string, fileName: string): SourceFunction[] {
  const lines = text.split("\n");
  const declared = new Set(
    [...text.matchAll(DECLARATION), ...text.matchAll(CALL)].flatMap(([, names]) => names.split(/\s*,\s*/)),
  );
  const functions: SourceFunction[] = [];
  let open: SourceFunction | undefined;
  lines.forEach((content, index) => {
    const line = index + 1;
    const label = LABEL.exec(content)?.[1];
    const macro = OPENING_MACRO.exec(content);
    // Inside a function, a label that nothing declares or calls is a branch target.
    const name =
      macro?.[1] ??
      macro?.[2] ??
      (label && (declared.has(label) || (!open && declared.size > 0)) ? label : undefined);
    if (name) functions.push((open = { name, firstLine: line, nameLine: line, lastLine: line }));
    if (open && content.trim()) open.lastLine = line;
    if (CLOSING.test(content)) open = undefined;
  });
  // Where the project's own macros hide the functions, debug info can still tie the file's lines to code.
  return functions.length > 0
    ? functions
    : [{ name: fileName, firstLine: 1, nameLine: 1, lastLine: lines.length }];
}
