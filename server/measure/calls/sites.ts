// Where a function's probes go.
//
// A uretprobe swaps the return address. That crashes Go, stops C++ exceptions and Rust panics from unwinding, and cuts
// backtraces short. So we probe the return instructions. For a function that leaves by a jump, we probe where its
// callers go on, or the returns of what it jumps to. A uretprobe is only for code that nothing can unwind through.

import type { Code, Op } from "../../analysis/code";
import type { CallsResult } from "../../api/calls";
import type { ElfAddress, FileOffset } from "../../base/address";
import { UserError } from "../../base/errors";
import type { Architecture, Instruction } from "../../isa/instruction";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { Binary } from "../../read/binary/binary";
import { languageOf } from "../../read/binary/language";
import { type Exits, findExits } from "./exits";
import { probeableFrom } from "./probeable";
import { CallerSearch } from "./returnSites";

export interface ProbeSites {
  architecture: Architecture;
  entries: FileOffset[];
  /** Return instructions. For a uretprobe, these are the entries. */
  exits: FileOffset[];
  /** The instructions after calls, in the function's own binary. */
  returnSites: FileOffset[];
  /** The same in the program, for a function in a library. */
  programReturnSites: FileOffset[];
  returns: CallsResult["returns"];
  /** The probes also fire when other functions return. */
  seesOtherReturns: boolean;
  /** Some calls may return where there is no probe. */
  missesReturns: boolean;
  /** Calls belong to goroutines, which move between threads and whose stacks move too. */
  isGo: boolean;
  /** A loop starts at the entry, so its probe fires on each iteration. */
  loopsAtEntry: boolean;
  /** The instruction under the entry probe. The kernel emulates some, and single-steps the rest at a higher cost. */
  first: Pick<Instruction, "mnemonic" | "operands" | "transfer" | "reference">;
}

type ReturnProbes = Omit<ProbeSites, "architecture" | "entries" | "isGo" | "loopsAtEntry" | "first">;

/** Far above the copies and returns of real functions. Each probe takes the kernel some time to set. */
const MAX_PROBES = 1000;
/** Past this many callers, the returns of what a function jumps to are the cheaper to probe. */
const FEW_RETURN_SITES = 100;
export const NO_JUMPS_ADVICE =
  "Measure its caller, or build it so that it calls and does not jump (-fno-optimize-sibling-calls).";

/** `program` is given for a function in one of its libraries. */
export async function probeSites(
  profile: Profile,
  copies: ProfiledFunction[],
  program?: Profile,
): Promise<ProbeSites> {
  const [{ label, module, routine }] = copies;
  const { binary } = module;
  if (!(binary instanceof Binary) || !routine)
    throw new UserError(`${label} is in no file, so it cannot be probed.`);
  const exits = await findExits(profile, binary, copies);
  if (exits.areAll && exits.returns.length === 0)
    throw new UserError(
      `${label} never returns, so its calls have no cost to measure. Choose a function that it calls.`,
    );
  const entries = exits.codes.slice(0, copies.length).map((code) => entryOf(binary, code));
  const probes = await returnProbes(binary, copies, entries, exits, program);
  const count = probes.exits.length + probes.returnSites.length + probes.programReturnSites.length;
  if (count === 0)
    throw new UserError(
      `${label} ends in a jump that cannot be followed, and its callers cannot be found, so no probe could see it ` +
        `return without changing its return address. ${NO_JUMPS_ADVICE}`,
    );
  if (entries.length + count > MAX_PROBES)
    throw new UserError(
      `${label} would need over ${MAX_PROBES} probes. Give the address of one copy, or measure its caller.`,
    );
  return {
    ...probes,
    architecture: entries[0].code.architecture,
    entries: entries.map(({ address }) => offsetOf(binary, address)),
    // C and assembly in a Go program do not keep the goroutine in a register.
    isGo: languageOf(binary, routine) === "go" && label.includes(".") && !label.endsWith(".abi0"),
    loopsAtEntry: entries.some((entry) => loopsAt(entry, exits, binary)),
    first: entries[0].instruction,
  };
}

async function returnProbes(
  binary: Binary,
  copies: ProfiledFunction[],
  entries: Op[],
  { returns, areAll, areShared, isSelfContained }: Exits,
  program?: Profile,
): Promise<ReturnProbes> {
  const offsetsOf = (addresses: ElfAddress[]): FileOffset[] =>
    addresses.map((address) => offsetOf(binary, address));
  // Two probes on one instruction fire in no certain order.
  const [entered, returned] = [entries, returns].map((ops) => ops.map(({ address }) => address));
  const exits = offsetsOf(returned.filter((address) => !entered.includes(address)));
  const isEnough = areAll && exits.length === returns.length;
  const none = { returnSites: [], programReturnSites: [], seesOtherReturns: areShared, missesReturns: false };
  if (isEnough && !areShared) return { ...none, exits, returns: "instructions" };

  const search = new CallerSearch(copies[0].module, binary);
  const starts = copies.flatMap(({ routine }) => routine?.start ?? []);
  const direct = await search.find([
    ...starts,
    ...binary.slotsFor(new Set([...starts, ...symbolsOf(copies)])),
  ]);
  const atCallers = { ...none, returns: "callers", seesOtherReturns: true } as const;
  if (direct.areAll && direct.addresses.length > 0 && direct.addresses.length <= FEW_RETURN_SITES)
    return { ...atCallers, exits: [], returnSites: offsetsOf(direct.addresses) };
  if (isEnough) return { ...none, exits, returns: "instructions" };
  if (isSelfContained)
    return { ...none, exits: offsetsOf(entered), returns: "uretprobe", seesOtherReturns: false };

  const sites = [...direct.addresses, ...(await search.findIndirect())];
  return {
    ...atCallers,
    exits,
    returnSites: offsetsOf([...new Set(sites)].filter((site) => !returned.includes(site))),
    programReturnSites: program ? await returnSitesIn(program, copies) : [],
    missesReturns: !direct.areAll,
  };
}

async function returnSitesIn(
  { modules: [module] }: Profile,
  copies: ProfiledFunction[],
): Promise<FileOffset[]> {
  const { binary } = module;
  if (!(binary instanceof Binary)) return [];
  const { addresses } = await new CallerSearch(module, binary).find(
    binary.slotsFor(new Set(symbolsOf(copies))),
  );
  return addresses.map((address) => offsetOf(binary, address));
}

function symbolsOf(copies: ProfiledFunction[]): string[] {
  return copies.flatMap(({ routine }) => routine?.symbols.map(({ name }) => name.split("@")[0]) ?? []);
}

function entryOf(binary: Binary, code: Code): Op {
  const instructions = code.ops.map(({ instruction }) => instruction);
  const first = binary.isGo ? afterStackCheck(code) : 0;
  return code.opAt(probeableFrom(binary, instructions, first)?.address) ?? code.ops[first];
}

/** A Go function's jump back to its stack check is no loop. */
function loopsAt(entry: Op, { codes }: Exits, { isGo }: Binary): boolean {
  const { address } = isGo ? entry : entry.code.ops[0];
  const jumpsBack = ({ transfer, instruction: { target } }: Op): boolean =>
    transfer !== "call" && target !== undefined && target >= address && target <= entry.address;
  return codes.some(({ ops }) => ops.some(jumpsBack));
}

/** A Go function that must grow its stack starts again from the top, which is not a second call. */
function afterStackCheck(code: Code): number {
  const growsStack = ({ instruction }: Op): boolean =>
    instruction.destination?.name.startsWith("runtime.morestack") === true;
  const check = code.ops.findLast(
    ({ transfer, instruction }) =>
      transfer === "branch" && code.opAt(instruction.target)?.block.ops.some(growsStack),
  );
  return check ? check.index + 1 : 0;
}

function offsetOf({ code, name }: Binary, address: ElfAddress): FileOffset {
  const offset = code.offsetOf(address);
  if (offset === undefined) throw new UserError(`${name} is damaged: no segment holds its code. Rebuild it.`);
  return offset;
}
