import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { catalogue } from "../scripts/catalogue";
import { RULE_IDS } from "../server/analysis/analysis";
import { DEFAULT_FREQUENCY, DEFAULT_MAX_MEBIBYTES, DEFAULT_SPE_PERIOD } from "../server/api/constants";
import { parseTargets } from "../src/targets/target";
import { ROOT } from "./support/files";
import { CLI, run } from "./support/tools";

const read = (file) => fs.readFileSync(path.join(ROOT, file), "utf8");
const { commands, configuration } = JSON.parse(read("package.json")).contributes;
const settings = configuration.properties;

/** The first cell of each row of the table under a column head. */
function firstColumn(file: string, head: string) {
  const [table] = new RegExp(`^\\| ${head} .*\\n(\\|.*\\n)+`, "m").exec(read(file));
  return table
    .trim()
    .split("\n")
    .slice(2)
    .map((row) => row.split("|")[1].trim().replaceAll("`", ""))
    .sort();
}

function leadsSomewhere(file: string, anchor?: string) {
  if (!fs.existsSync(path.join(ROOT, file))) return false;
  const anchorOf = (title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  return !anchor || [...read(file).matchAll(/^#+ (.*)/gm)].some(([, title]) => anchorOf(title) === anchor);
}

describe("the manual and the manifest", () => {
  it("list the same commands, settings and target fields", () => {
    assert.deepEqual(
      firstColumn("docs/reading-heat.md", "Command"),
      commands.map(({ title }) => title).sort(),
    );
    assert.deepEqual(firstColumn("docs/targets.md", "Setting"), Object.keys(settings).sort());
    assert.deepEqual(
      firstColumn("docs/targets.md", "Field"),
      Object.keys(settings["asmheat.targets"].items.properties).sort(),
    );
  });

  it("list every command of the command line", () => {
    const offered = [...run(process.execPath, [CLI, "--help"]).matchAll(/^ {2}([a-z]+) /gm)];
    const documented = firstColumn("docs/cli.md", "Command").map((usage) => usage.split(" ")[1]);
    assert.deepEqual(documented.sort(), offered.map(([, name]) => name).sort());
  });

  it("link only to pages, headings and pictures that exist", () => {
    const pages = ["README.md", ...fs.readdirSync(path.join(ROOT, "docs")).map((name) => `docs/${name}`)];
    const broken = pages.flatMap((page) =>
      [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)]
        .filter(
          ([, file, anchor]) => !leadsSomewhere(file ? path.join(path.dirname(page), file) : page, anchor),
        )
        .map(([link]) => `${page}: ${link}`),
    );
    assert.deepEqual(broken, []);
  });

  it("give the engine's defaults", () => {
    const defaults = ["frequency", "spe.period", "maxRecordingSize"].map(
      (name) => settings[`asmheat.${name}`].default,
    );
    assert.deepEqual(defaults, [DEFAULT_FREQUENCY, DEFAULT_SPE_PERIOD, DEFAULT_MAX_MEBIBYTES]);
  });

  it("have every rule and core, as `npm run catalogue` writes them", async () => {
    for (const [file, text] of await catalogue()) assert.equal(read(file), text, file);
    assert.deepEqual(settings["asmheat.disabledRules"].items.enum, RULE_IDS);
    assert.equal(new Set(RULE_IDS).size, RULE_IDS.length);
  });

  it("show targets that are valid", () => {
    const example = JSON.parse(`{${/```json\n([^]*?)```/.exec(read("docs/targets.md"))[1]}}`);
    assert.equal(parseTargets(example["asmheat.targets"]).length, 5);
  });
});
