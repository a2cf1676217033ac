// Runs `asmheat report`, and finds its sections.

import assert from "node:assert/strict";
import path from "node:path";
import { EXAMPLE } from "../support/files";
import { CLI, run } from "../support/tools";

export const report = (...args: string[]) => run(process.execPath, [CLI, "report", ...args]);

export const sectionOf = (markdown: string, title: string) =>
  markdown.split(/^## /m).find((section) => section.startsWith(title)) ??
  assert.fail(`no ${title} in ${markdown}`);

export const BUNDLED = path.join(EXAMPLE, "recorded/perf.data");
