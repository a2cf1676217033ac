// Follows the tutorial of the manual as a reader would: saves its program, makes its edit, and runs its commands.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { ROOT, scratch } from "./files";
import { CLI, run } from "./tools";

const HOST = "--host graviton";

/** Gives what each block of commands printed. Those for the host run only with the `hostFlags` that lead to one. */
export function followTutorial(hostFlags?: string[]) {
  const page = fs.readFileSync(path.join(ROOT, "docs/tutorial.md"), "utf8");
  const cwd = scratch();
  const source = path.join(cwd, "columns.c");
  const define = `asmheat() { "${process.execPath}" "${CLI}" "$@"; }`;
  return [...page.matchAll(/^```(\w+)\n([^]*?)^```/gm)].flatMap(([, language, text]) => {
    if (language === "c") fs.writeFileSync(source, text);
    if (language === "diff") applyDiff(source, text);
    if (language !== "sh" || (text.includes(HOST) && !hostFlags)) return [];
    return run("sh", ["-ec", `${define}\n${text.replaceAll(HOST, hostFlags?.join(" "))}`], { cwd });
  });
}

function applyDiff(file: string, diff: string) {
  const side = (other: string) => diff.replace(new RegExp(`^[${other}].*\\n`, "gm"), "").replace(/^./gm, "");
  const text = fs.readFileSync(file, "utf8");
  assert.ok(text.includes(side("+")));
  fs.writeFileSync(file, text.replace(side("+"), side("-")));
}
