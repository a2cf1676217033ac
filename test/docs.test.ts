import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { catalogue } from "../scripts/catalogue";
import { RULE_IDS } from "../server/analysis/analysis";
import { DEFAULT_FREQUENCY, DEFAULT_MAX_MEBIBYTES, DEFAULT_SPE_PERIOD } from "../server/api/constants";
import { parseTargets } from "../src/targets/target";
import { ROOT } from "./support/files";

const read = (file) => fs.readFileSync(path.join(ROOT, file), "utf8");
const { configuration } = JSON.parse(read("package.json")).contributes;
const settings = configuration.properties;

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
  it("link only to pages, headings and pictures that exist", () => {
    const pages = [
      "README.md",
      "CHANGELOG.md",
      "CONTRIBUTING.md",
      ...fs.readdirSync(path.join(ROOT, "docs")).map((name) => `docs/${name}`),
    ];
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

  it("have every command, JSON shape, rule and core, as `npm run catalogue` writes them", async () => {
    for (const [file, text] of await catalogue()) assert.equal(read(file), text, file);
    assert.deepEqual(settings["asmheat.disabledRules"].items.enum, RULE_IDS);
    assert.equal(new Set(RULE_IDS).size, RULE_IDS.length);
  });

  it("show targets that are valid", () => {
    const example = JSON.parse(`{${/```json\n([^]*?)```/.exec(read("docs/recording.md"))[1]}}`);
    assert.equal(parseTargets(example["asmheat.targets"]).length, 5);
  });
});
