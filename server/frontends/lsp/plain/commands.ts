// What `workspace/executeCommand` can do. Code lenses and quick fixes name the same commands as in VS Code.

import * as v from "valibot";
import { type Location, Range } from "vscode-languageserver/node";
import { startOf } from "../../../api/requests/listingStart";
import {
  DISABLE_RULE_COMMAND,
  type FunctionSummary,
  SHOW_ASSEMBLY_COMMAND,
} from "../../../api/requests/protocol";
import { UserError } from "../../../base/errors";
import { findCode } from "../sourceView";
import { summaryOf } from "../summary";
import type { PlainClient } from "./client";

/** A menu made of a message's buttons has room for few. */
const MAX_CHOICES = 20;
const PositionSchema = v.object({ uri: v.string(), line: v.pipe(v.number(), v.integer(), v.minValue(0)) });

export const COMMANDS = new Map<string, (client: PlainClient, argument: unknown) => unknown>([
  ["asmheat.openRecording", (client, file) => client.open(optionalText(file))],
  ["asmheat.closeProfile", ({ recordings }) => recordings.close()],
  ["asmheat.switchEvent", switchEvent],
  [
    "asmheat.toggleSkidCorrection",
    ({ workspace }) => void workspace.selectHeat(workspace.required.view.heat === "measured"),
  ],
  ["asmheat.showFunction", showFunction],
  [SHOW_ASSEMBLY_COMMAND, showAssembly],
  [DISABLE_RULE_COMMAND, disableRule],
]);

async function switchEvent(client: PlainClient, argument: unknown): Promise<void> {
  const { workspace } = client;
  const sampled = workspace.required.info.heatEvents.filter(({ samples }) => samples > 0);
  const name =
    optionalText(argument) ?? (await client.choose("Show the heat of", sampled, ({ name }) => name))?.name;
  if (name) workspace.selectEvent(name);
}

async function showFunction(client: PlainClient, argument: unknown): Promise<Location | undefined> {
  const shown = client.workspace.required;
  const name = optionalText(argument);
  if (name) return showListing(client, shown.uriOf(shown.session.findFunction(name, shown.view).function));
  const listed = summaryOf(shown).functions.filter(({ listing }) => listing);
  if (listed.length === 0) throw new UserError("No function of this profile has code to show.");
  const chosen = await client.choose("Hot functions", listed.slice(0, MAX_CHOICES), describe);
  return chosen?.listing ? showListing(client, chosen.listing) : undefined;
}

async function showAssembly(client: PlainClient, argument: unknown): Promise<Location | undefined> {
  const { workspace, files } = client;
  if (!v.is(PositionSchema, argument))
    throw new UserError("This command takes { uri, line } of a source function.");
  const position = { uri: files.uriInServer(argument.uri), line: argument.line };
  const { name, places, message } = await findCode(workspace.required, position);
  if (places.length === 0) throw new UserError(message ?? `${name} has no samples.`);
  const place = await client.choose(`Where the code of ${name} is`, places.slice(0, MAX_CHOICES), describe);
  return place && showListing(client, place.listing, place.address);
}

/** Until the server stops. */
function disableRule(client: PlainClient, rule: unknown): void {
  client.configure({
    disabledRules: [...client.workspace.required.view.disabledRules, optionalText(rule)],
  });
}

/** At `address`, or else at the first answer or the hottest instruction. */
async function showListing(client: PlainClient, uri: string, address?: string): Promise<Location> {
  const listing = (await client.workspace.required.listing(uri)).contents();
  const line = startOf(listing, { address })?.cursor ?? 0;
  return client.show({ uri, range: Range.create(line, 0, line, 0) }, listing.problems);
}

function describe({ share, name, module }: FunctionSummary): string {
  return `${share}  ${name} (${module})`;
}

function optionalText(argument: unknown): string | undefined {
  if (typeof argument === "string") return argument.trim() || undefined;
  if (argument === undefined || argument === null) return undefined;
  throw new UserError("This command takes a string, or nothing.");
}
