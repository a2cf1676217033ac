// Writes the manual's reference page from the commands, the manifest, the rules and the core tables.

import { BUSY_CORE, FAMILIES, type Rule } from "../server/analysis/hazards/rule";
import { commandsWith } from "../server/frontends/cli/commands";
import type { CoreModel } from "../server/isa/cores/model";
import { STAND_INS } from "../server/isa/cores/standIns";
import { jsonReference } from "./jsonReference";

interface Setting {
  default?: unknown;
  description?: string;
  markdownDescription?: string;
  enum?: string[];
  items?: { properties?: Record<string, Setting> };
}

export interface Manifest {
  contributes: {
    commands: { command: string; title: string }[];
    keybindings: { command: string; key: string }[];
    configuration: { properties: Record<string, Setting> };
  };
}

const FAMILY_TITLES: Record<Rule["family"], string> = {
  measured: "What the recording shows",
  loop: "What bounds a loop",
  job: "Slow ways to do a job",
  instruction: "Instructions that could be saved",
};

export function reference({ contributes }: Manifest, rules: Rule[], cores: CoreModel[]): string {
  const settings = contributes.configuration.properties;
  const fields = settings["asmheat.targets"].items?.properties ?? {};
  return `# Reference

\`npm run catalogue\` writes this page from the code. It has the [commands](#commands), their [JSON](#json), the
[editor's commands](#editor-commands), [settings](#settings), [target fields](#target-fields), [rules](#rules) and [cores](#cores).

## Commands

${commandSections()}

## JSON

[Scripts](integrations.md#json) says which command prints which of these.

${jsonReference()}

## Editor commands

Keys that are single letters work in a listing.

${table(
  ["Command", "Id", "Key"],
  contributes.commands.map(({ command, title }) => [
    title,
    code(command),
    code(contributes.keybindings.find((binding) => binding.command === command)?.key),
  ]),
)}

## Settings

${table(
  ["Setting", "Default", "Meaning"],
  Object.entries(settings).map(([name, setting]) => [
    code(name),
    code(JSON.stringify(setting.default ?? undefined)),
    meaningOf(setting),
  ]),
)}

## Target fields

${table(
  ["Field", "Meaning"],
  Object.entries(fields).map(([name, field]) => [code(name), meaningOf(field)]),
)}

## Rules

${FAMILIES.map((family) => ruleSection(family, rules)).join("\n\n")}

## Cores

${table(
  ["Table", "Name", "Stands in for"],
  cores.map(({ id, name }) => [
    code(id),
    name,
    STAND_INS.filter(({ model }) => model.id === id)
      .map((core) => core.name)
      .join(", "),
  ]),
)}
`;
}

function commandSections(): string {
  const unused = (): never => {
    throw new Error("No server is started.");
  };
  return Object.entries(commandsWith({ lsp: unused, mcp: unused }))
    .map(
      ([name, command]) =>
        `### asmheat ${name}\n\n${command.summary}.\n\n\`\`\`text\n${command.help(name).trimEnd()}\n\`\`\``,
    )
    .join("\n\n");
}

function ruleSection(family: Rule["family"], rules: Rule[]): string {
  const limitsOf = ({ bearsOn }: Rule): string =>
    [...new Set(bearsOn.map((cause) => (BUSY_CORE.includes(cause) ? "busy core" : cause)))].join(", ");
  const rows = rules
    .filter((rule) => rule.family === family)
    .map((rule) => [code(rule.id), rule.firesOn, rule.quietOn, limitsOf(rule)]);
  return `### ${FAMILY_TITLES[family]}\n\n${table(["Rule", "Fires on", "Quiet on", "Bears on"], rows)}`;
}

function meaningOf({ markdownDescription, description, enum: choices }: Setting): string {
  return [markdownDescription ?? description, choices && `One of ${choices.map(code).join(", ")}.`]
    .filter(Boolean)
    .join(" ");
}

function code(text: string | undefined): string {
  return text ? `\`${text}\`` : "";
}

function table(heads: string[], rows: string[][]): string {
  return [heads, heads.map(() => "-"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
