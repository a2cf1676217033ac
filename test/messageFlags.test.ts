// Advice that names a flag is of use only if the program has that flag. A flag in a message is taken to be asmheat's,
// unless its sentence first names another program.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import ts from "typescript";
import { ROOT } from "./support/files";
import { asmheat, attempt, CURRENT_PERF, requires } from "./support/tools";

interface Mention {
  /** Such as "asmheat", "asmheat record" or "perf record". */
  program: string;
  flag: string;
  where: string;
}

/** One dash before a whole word is a compiler's or a runtime's way, and never asmheat's or perf's. */
const FLAG = /(?<=^|[\s(`]|(?<!\[)")(--[a-zA-Z][\w-]*|-[a-zA-Z](?![\w-]))/g;
const PROGRAM =
  /(?:asmheat|perf(?: mem| c2c)?) (?:record|report|script|stat|inject|top|annotate|analyze|callers|sharing|tiers|calls|runs|diff|doctor|fetch)\b|\b(?:node|java|docker|ssh[\w-]*|mount|uname|ulimit|cargo|gcc|clang|rustc|objcopy|strip|strace|Rust)\b/g;
const ENDED_COMMANDS = /"[^"]*"|\([^()]*\)/g;
/** The sentence is about building the user's program. */
const ABOUT_A_COMPILER = /\b((re)?(buil[dt]|compil|link)\w*|RUSTFLAGS)\b/i;
const PROSE = /(\b[A-Za-z][a-z]+,? ){3}|^[A-Z][a-z]+ [a-z]+ /;
const SHELL = /\$\{?\w|\/dev\/null|; (do|then)\b/;

/** The whole text of a string, a template or a sum of them, with a mark for each computed part. */
function textOf(node: ts.Node): string | undefined {
  if (ts.isStringLiteralLike(node)) return node.text;
  if (ts.isTemplateExpression(node))
    return [node.head, ...node.templateSpans.map(({ literal }) => literal)].map(({ text }) => text).join("…");
  if (!ts.isBinaryExpression(node) || node.operatorToken.kind !== ts.SyntaxKind.PlusToken) return undefined;
  const parts = [textOf(node.left), textOf(node.right)];
  return parts.some(Boolean) ? parts.map((part) => part ?? "…").join("") : undefined;
}

function mentionsIn(file: string, source = fs.readFileSync(path.join(ROOT, file), "utf8")): Mention[] {
  const mentions: Mention[] = [];
  const visit = (node: ts.Node) => {
    const text = ts.isBinaryExpression(node.parent ?? node) && textOf(node.parent) ? undefined : textOf(node);
    const sentences = text && PROSE.test(text) && !SHELL.test(text) ? text.split(/(?<=\.) (?=[A-Z])|\n/) : [];
    for (const sentence of sentences) {
      for (const { 0: flag, index } of sentence.matchAll(FLAG)) {
        const named = sentence.slice(0, index).replace(ENDED_COMMANDS, "").match(PROGRAM)?.at(-1);
        const isCompilers = !flag.startsWith("--") && ABOUT_A_COMPILER.test(sentence);
        const isToRecord = /\brecord(ing)?( \w+)? with\b/i.test(sentence.slice(0, index));
        const program = named ?? (isCompilers ? "a compiler" : isToRecord ? "asmheat record" : "asmheat");
        mentions.push({ program, flag, where: `${file}: ${sentence.trim()}` });
      }
    }
    ts.forEachChild(node, visit);
  };
  if (/[\s("`]--?[a-zA-Z]/.test(source))
    visit(ts.createSourceFile(file, source, ts.ScriptTarget.Latest, true));
  return mentions;
}

const sources = ["server", "src"].flatMap((folder) =>
  fs
    .readdirSync(path.join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => path.join(folder, name)),
);

const flagsIn = (help: string) => new Set(help.match(/(?<![\w-])--?[a-zA-Z][\w-]*/g));

describe("the flags that messages name", () => {
  let mentions: Mention[];
  before(() => (mentions = sources.flatMap((file) => mentionsIn(file))));
  const lacking = (flagsOf: (program: string) => Set<string> | undefined) =>
    mentions
      .filter(({ program, flag }) => flagsOf(program)?.has(flag) === false)
      .map(({ program, flag, where }) => `${program} has no ${flag}, in ${where}`);

  it("are found, each with its program", () => {
    const source =
      'say(`It has ${n} of them. ` + "Record with --a, or run perf record -b. Build it with -g, or give --c.")';
    assert.deepEqual(
      mentionsIn("sample.ts", source).map(({ program, flag }) => `${program} ${flag}`),
      ["asmheat record --a", "perf record -b", "a compiler -g", "asmheat --c"],
    );
  });

  it("are asmheat's own, and of the command that is named", () => {
    const commands = [...asmheat(["--help"]).stdout.matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name);
    const flags = new Map(
      commands.map((name) => [`asmheat ${name}`, flagsIn(asmheat([name, "--help"]).stdout)]),
    );
    flags.set("asmheat", new Set(["--help", ...[...flags.values()].flatMap((own) => [...own])]));
    assert.deepEqual(
      lacking((program) => flags.get(program)),
      [],
    );
  });

  describe("after a command of perf", () => {
    requires("perf-current");
    it("are that command's", () => {
      const named = new Set(mentions.map(({ program }) => program).filter((name) => /^perf \w+$/.test(name)));
      assert.ok(named.has("perf record"));
      const helpOf = (program) => attempt(CURRENT_PERF, [program.split(" ")[1], "-h"]).stderr;
      const flags = new Map([...named].map((program) => [program, flagsIn(helpOf(program))]));
      assert.deepEqual(
        lacking((program) => flags.get(program)),
        [],
      );
    });
  });
});
