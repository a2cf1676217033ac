// `${workspaceFolder}` and its kin. VS Code fills them in for its own files, but not for an extension's settings.

import { EDIT_TARGET, EditorError } from "../remedies";

export interface Variables {
  /** The folder that relative paths start from. */
  home: string;
  /** The value of `${name}` or `${name:argument}`, or undefined if there is no such variable. */
  lookUp(name: string, argument: string | undefined): Promise<string | undefined>;
}

const VARIABLE = /\$\{(\w+|\/)(?::([^}]*))?\}/g;

/** Values are not searched for variables in their turn. */
export async function substitute(text: string, variables: Variables): Promise<string> {
  const values: string[] = [];
  for (const [whole, name, argument] of text.matchAll(VARIABLE)) {
    const value = await variables.lookUp(name, argument);
    if (value === undefined)
      throw new EditorError(`asmheat cannot fill in ${whole}. Write its value in the setting instead.`, [
        EDIT_TARGET,
      ]);
    values.push(value);
  }
  return text.replace(VARIABLE, () => values.shift() ?? "");
}
