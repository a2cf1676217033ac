// Picks the table for the core that a recording or the user names.

import { UserError } from "../../base/errors";
import { printable } from "../../base/text";
import type { Architecture } from "../instruction";
import { coreOf, parseMidr, partOf } from "./ids";
import type { CoreChoice, CoreModel } from "./model";
import { STAND_INS } from "./standIns";
import { GENERIC_X86 } from "./tables/genericX86";
import { TABLES } from "./tables/list";
import { NEOVERSE_N1 } from "./tables/neoverseN1";
import { x86CoreOf } from "./x86Ids";

/** The cores that have tables. `coreNamed` takes these, "generic", and the cores that they stand in for. */
export const CORE_NAMES: string[] = TABLES.map(({ id }) => id);

/** The most common Arm server core, and the middle of our range. */
const DEFAULT_ARM = NEOVERSE_N1;

export const NO_CORE: CoreChoice = {
  model: { ...DEFAULT_ARM, id: "none", name: "none" },
  whyUnanalyzed:
    "asmheat has no instruction tables for 32-bit Arm, so there are no cycle estimates, hazards or skid flags.",
};

/** `cpuId` is as perf records it: a MIDR on Arm, and "vendor,family,model,stepping" on x86. */
export function coreOfRecording(architecture: Architecture, cpuId: string | undefined): CoreChoice {
  if (architecture === "x86-64") return cpuId ? x86Choice(cpuId) : { model: GENERIC_X86 };
  const midr = parseMidr(cpuId);
  if (midr === undefined) {
    const standIn = `No core was named, so ${DEFAULT_ARM.name} is a stand-in for it.`;
    return { model: DEFAULT_ARM, standIn, standInCause: "unnamed" };
  }
  const model = TABLES.find(({ parts }) => parts.includes(partOf(midr)));
  if (model) return { model };
  const { name } = coreOf(midr);
  const nearest = STAND_INS.find((core) => core.name === name)?.model ?? DEFAULT_ARM;
  return standInFor(name.replace(/^Unknown/, "this unknown"), nearest);
}

/** Throws a `UserError` for a name that is unknown, or of another architecture. */
export function coreNamed(architecture: Architecture, name: string): CoreChoice {
  const wanted = normalized(name);
  if (wanted === "generic") return coreOfRecording(architecture, undefined);
  const isWanted = (core: { id: string; name: string }): boolean =>
    normalized(core.id) === wanted || normalized(core.name) === wanted;
  const table = TABLES.find(isWanted);
  const standIn = STAND_INS.find(isWanted);
  const choice = table ? { model: table } : standIn && standInFor(standIn.name, standIn.model);
  if (choice?.model.architecture === architecture) return choice;
  const problem = choice
    ? `"${printable(name)}" is an ${choice.model.architecture} core, but this code is for ${architecture}.`
    : `Unknown core "${printable(name)}".`;
  throw new UserError(`${problem} ${choicesFor(architecture)}`);
}

/** An unknown core is most likely a new one, which has none of the false dependencies that the generic table guards against. */
function x86Choice(cpuId: string): CoreChoice {
  const id = x86CoreOf(cpuId);
  if (id) return coreNamed("x86-64", id);
  const [vendor, family, model] = printable(cpuId).split(",");
  const name = `this unknown core (${vendor}, family ${family}, model ${model})`;
  return /^\d+$/.test(model)
    ? standInFor(name, { ...GENERIC_X86, waitsForDestination: [] })
    : { model: GENERIC_X86 };
}

function standInFor(name: string, model: CoreModel): CoreChoice {
  const standIn = `There is no table for ${name}, so ${model.name} is a stand-in for it.`;
  return { model, standIn, standInCause: "noTable" };
}

function choicesFor(architecture: Architecture): string {
  const tables = TABLES.filter((model) => model.architecture === architecture).map(({ id }) => id);
  const others = STAND_INS.filter(({ model }) => model.architecture === architecture).map(({ id }) => id);
  return `Choose from ${tables.join(", ")}. These get the nearest table: ${others.join(", ")}.`;
}

function normalized(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}
