// Finds every hazard rule and core table, and writes all that lists them. So no list is kept by hand.

import fs from "node:fs";
import path from "node:path";
import { format, resolveConfig } from "prettier";
import { FAMILIES, type Rule } from "../server/analysis/hazards/rule";
import { SHARING_RULE, SKID_RULE } from "../server/api/analysis";
import type { CoreModel } from "../server/isa/cores/model";
import { type Manifest, reference } from "./reference";

const ROOT = path.resolve(__dirname, "..");
const RULE_LIST = "server/analysis/hazards/rules.ts";
const CORE_LIST = "server/isa/cores/tables/list.ts";

interface Export<T> {
  name: string;
  /** Relative to the list, with no ending. */
  module: string;
  value: T;
}

/** The text that each file should have, by its path. */
export async function catalogue(): Promise<Map<string, string>> {
  const rules = (await exportsBeside<Rule>(RULE_LIST, "firesOn")).sort(
    ({ value: a }, { value: b }) =>
      FAMILIES.indexOf(a.family) - FAMILIES.indexOf(b.family) || a.place - b.place,
  );
  const cores = await exportsBeside<CoreModel>(CORE_LIST, "mispredictCycles");
  const [ruleValues, coreValues] = [rules.map(({ value }) => value), cores.map(({ value }) => value)];
  const drafts = {
    [RULE_LIST]: listSource('import type { Rule } from "./rule";', "RULES: Rule[]", rules),
    [CORE_LIST]: listSource('import type { CoreModel } from "../model";', "TABLES: CoreModel[]", cores),
    "package.json": manifestWith(ruleValues, coreValues),
    "docs/reference.md": reference(JSON.parse(read("package.json")) as Manifest, ruleValues, coreValues),
  };
  const texts = new Map<string, string>();
  for (const [file, draft] of Object.entries(drafts)) {
    const filepath = path.join(ROOT, file);
    texts.set(file, await format(draft, { ...(await resolveConfig(filepath)), filepath }));
  }
  return texts;
}

/** Those with an `id` and a `field`, from the files in and below the folder of a list. */
async function exportsBeside<T>(list: string, field: keyof T): Promise<Export<T>[]> {
  const folder = path.join(ROOT, path.dirname(list));
  const files = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  const found: Export<T>[] = [];
  for (const file of files.filter((file) => file.endsWith(".ts") && file !== path.basename(list))) {
    const module = `./${file.replaceAll(path.sep, "/").replace(/\.ts$/, "")}`;
    const exported = (await import(path.join(folder, file))) as Record<string, object>;
    for (const [name, value] of Object.entries(exported))
      if (typeof value === "object" && "id" in value && field in value)
        found.push({ name, module, value: value as T });
  }
  return found;
}

function listSource(typeImport: string, declaration: string, items: Export<unknown>[]): string {
  return `// Written by "npm run catalogue", from the files around this one.

${typeImport}
${items.map(({ name, module }) => `import { ${name} } from "${module}";`).join("\n")}

export const ${declaration} = [${items.map(({ name }) => name).join()}];`;
}

function manifestWith(rules: Rule[], cores: CoreModel[]): string {
  const manifest = JSON.parse(read("package.json")) as Manifest;
  const settings = manifest.contributes.configuration.properties;
  const choices = [
    { id: SKID_RULE, firesOn: "Samples that belong to an earlier instruction" },
    { id: SHARING_RULE, firesOn: "Threads that use different bytes of a line that one of them writes" },
    ...rules,
  ];
  const items = {
    type: "string",
    enum: choices.map(({ id }) => id),
    markdownEnumDescriptions: choices.map(({ firesOn }) => firesOn),
  };
  Object.assign(settings["asmheat.disabledRules"], { items });
  Object.assign(settings["asmheat.core"], { examples: cores.map(({ id }) => id) });
  return JSON.stringify(manifest, undefined, 2);
}

function read(file: string): string {
  return fs.readFileSync(path.join(ROOT, file), "utf8");
}

if (require.main === module)
  void catalogue().then((texts) =>
    texts.forEach((text, file) => fs.writeFileSync(path.join(ROOT, file), text)),
  );
