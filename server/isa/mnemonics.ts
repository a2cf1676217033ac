// Tables list mnemonics between spaces. As in a shell, `add{ps,pd}` stands for `addps addpd`.

import type { Opcode } from "./effects";

export function expand(mnemonics: string): string[] {
  return mnemonics.trim().split(/\s+/).flatMap(expandBraces);
}

/** Turns a table of mnemonics by opcode round. */
export function indexOpcodes(table: Partial<Record<Opcode, string>>): Map<string, Opcode> {
  const entries = Object.entries(table) as [Opcode, string][];
  return new Map(entries.flatMap(([opcode, mnemonics]) => expand(mnemonics).map((name) => [name, opcode])));
}

function expandBraces(pattern: string): string[] {
  const group = /\{([^}]*)\}/.exec(pattern);
  return group
    ? group[1].split(",").flatMap((choice) => expandBraces(pattern.replace(group[0], choice)))
    : [pattern];
}
