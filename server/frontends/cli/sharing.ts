// `sharing` and `tiers`: the commands that look at a recording's loads and stores.

import { DEFAULT_LINE_SIZE } from "../../api/constants";
import { type ElfAddress, formatAddress, parseAddress } from "../../base/address";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import { listSome } from "../../base/text";
import { examine } from "../../engine/examination";
import { findSharing, NO_DATA_ADDRESSES } from "../../engine/memory/sharing";
import {
  findTiers,
  functionScope,
  loadScope,
  loopScope,
  requireLoads,
  type Scope,
  WHOLE_RECORDING,
} from "../../engine/memory/tiers";
import { annotate } from "../../profile/annotation";
import { chooseFunction } from "../../profile/lookup";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { sharingJson, tiersJson } from "../../report/memory/json";
import { DEFAULT_LINES_SHOWN, sharingSections } from "../../report/memory/sharing";
import { tiersSections } from "../../report/memory/tiers";
import type { Section } from "../../report/page/model";
import {
  type Command,
  oneOf,
  onlyFile,
  parse,
  PROGRAM_HELP,
  PROGRAM_OPTIONS,
  UsageError,
  wholeNumber,
} from "./arguments";
import { printJson, printPage, printProblems, ProgressLine } from "./console";
import { FUNCTION_OPTION, open, THREAD_HELP, THREAD_OPTIONS } from "./view";

const LINE_SIZES = ["32", "64", "128", "256"] as const;

export const sharingCommand: Command = {
  summary: "Rank the cache lines that threads contend for",
  usage: `asmheat sharing FILE [options]

  --limit N            How many lines to show in detail (default: ${DEFAULT_LINES_SHOWN}; JSON has all)
  --line-size BYTES    ${LINE_SIZES.join(", ")} (default: ${DEFAULT_LINE_SIZE})
${THREAD_HELP}
${PROGRAM_HELP}`,

  async run(args) {
    const { values, positionals } = parse(args, {
      ...PROGRAM_OPTIONS,
      ...THREAD_OPTIONS,
      limit: { type: "string" },
      "line-size": { type: "string", default: String(DEFAULT_LINE_SIZE) },
    });
    const limit = wholeNumber("--limit", values.limit) ?? DEFAULT_LINES_SHOWN;
    const lineSize = Number(oneOf("--line-size", values["line-size"], LINE_SIZES));
    await printSharing(await open(onlyFile(positionals), values), values.json, limit, lineSize);
  },
};

export async function printSharing(
  profile: Profile,
  asJson = false,
  limit = DEFAULT_LINES_SHOWN,
  lineSize = DEFAULT_LINE_SIZE,
): Promise<void> {
  const progress = new ProgressLine();
  const sharing = await findSharing(profile, lineSize, progress).finally(() => progress.clear());
  if (!sharing) throw new UserError(NO_DATA_ADDRESSES);
  const problems = [...sharing.problems, ...profile.problems];
  if (asJson) printJson(sharingJson(sharing, problems));
  else printSections(sharingSections(sharing, limit), problems);
}

export const tiersCommand: Command = {
  summary: "Show the latency of loads by where their data came from",
  usage: `asmheat tiers FILE [options]

  -f, --function F     Only this function (default: the whole recording)
  --loop ADDRESS       Only the innermost loop around this instruction
  --load ADDRESS       Only this load
${THREAD_HELP}
${PROGRAM_HELP}`,

  async run(args) {
    const { values, positionals } = parse(args, {
      ...PROGRAM_OPTIONS,
      ...THREAD_OPTIONS,
      ...FUNCTION_OPTION,
      loop: { type: "string" },
      load: { type: "string" },
    });
    if (values.loop !== undefined && values.load !== undefined)
      throw new UsageError("Give --loop or --load, not both.");
    const address = addressOf("--loop", values.loop) ?? addressOf("--load", values.load);
    const profile = await open(onlyFile(positionals), values);
    requireLoads(profile);
    const query = values.function?.trim() ?? (address === undefined ? undefined : formatAddress(address));
    const choice = query === undefined ? undefined : chooseFunction(profile, query, profile.mainEvent);
    let scope = choice ? functionScope(choice.subject) : WHOLE_RECORDING;
    if (choice && address !== undefined)
      scope = await scopeAt(profile, choice.subject, address, values.loop === undefined ? "load" : "loop");
    const progress = new ProgressLine();
    const found = await findTiers(profile, [scope], progress).finally(() => progress.clear());
    const problems = [...(choice?.problems ?? []), ...profile.problems];
    if (values.json) printJson(tiersJson(found[0], problems));
    else printSections(tiersSections(profile, found), problems);
  },
};

/** A listing shows addresses without `0x`, so they are taken either way. */
function addressOf(flag: string, text: string | undefined): ElfAddress | undefined {
  if (text === undefined) return undefined;
  const digits = /^(?:0x)?([0-9a-f]{1,16})$/i.exec(text.trim())?.[1];
  if (digits) return parseAddress(`0x${digits}`);
  throw new UsageError(`${flag} takes an address from a listing, such as 0x1340, not "${text}".`);
}

async function scopeAt(
  profile: Profile,
  subject: ProfiledFunction,
  address: ElfAddress,
  kind: "load" | "loop",
): Promise<Scope> {
  const { code } = (await examine(await annotate(profile, subject))).analysis;
  const op = code.opAt(address);
  const place = formatAddress(address);
  if (!op)
    throw new UserError(
      `No instruction of ${subject.label} starts at ${place}. "asmheat annotate" lists them.`,
    );
  if (kind === "load") return loadScope(subject, address);
  if (op.block.loop) return loopScope(subject, op.block.loop);
  const starts = code.loops.map(({ header }) => formatAddress(header.first.address));
  const known = starts.length > 0 ? `Its loops start at ${listSome(starts)}.` : "It has none.";
  throw new UserError(`${place} is in no loop of ${subject.label}. ${known}`);
}

function printSections(sections: Section[], problems: Problem[]): void {
  printPage(sections);
  printProblems(problems);
}
