// How far stacks can be trusted: which of them end early or miss a caller, why, and how to get whole ones.

import type { ProfileEvent } from "../../api/event";
import { getOrCreate, maxBy, sumBy } from "../../base/collections";
import type { Problem } from "../../base/problem";
import { formatCount, formatShare, listSome } from "../../base/text";
import { Machine } from "../../read/binary/elf";
import { isSystemPath, UNKNOWN_PATH } from "../../read/perf/modules";
import { Ending, MAX_NODES } from "../../read/perf/stacks/table";
import type { ProfiledFunction, ProfiledModule } from "../module";
import type { Profile } from "../profile";
import { type CallGraph, callGraphOf } from "./callGraph";
import { framePointerAdvice, USE_DWARF } from "./framePointers";
import type { Stack, StackFrame } from "./frames";

/** What is wrong with a stack. With any but "skipped", its outer frames are missing. */
export type Flaw = "cut" | "skipped" | "tooDeep" | "copyEnded" | "noTable" | "notUnwound" | "overLimit";

/** By the function at which it shows: the periods of the samples. */
export type Blame = Map<ProfiledFunction, number>;

const NOTABLE_SHARE = 0.05;
const NAMES_SHOWN = 3;

const FLAWS: Partial<Record<Ending, Flaw>> = {
  [Ending.TooDeep]: "tooDeep",
  [Ending.CopyEnded]: "copyEnded",
  [Ending.NoTable]: "noTable",
  [Ending.NotUnwound]: "notUnwound",
  [Ending.OverLimit]: "overLimit",
};

/** Why a stack does not reach the start of its thread, if it does not. */
export function whyCut({ frames, ending }: Stack): Flaw | undefined {
  if (ending === Ending.Complete || frames.findLast((frame) => frame.isEntryPoint())) return undefined;
  if (ending !== Ending.Walked) return FLAWS[ending];
  const outermost = frames[frames.length - 1];
  if (outermost.isInKernel) return undefined;
  if (frames.length === 1) return "cut";
  // A stripped C library starts every thread in a function with no name, and no frame pointer.
  const mayStartThread = outermost.host.name === null && isSystemPath(outermost.host.module.recorded.path);
  return outermost.lacksFramePointer && !mayStartThread ? "cut" : undefined;
}

/** From 0 to 1: the part of an event whose stacks end early. */
export function cutShare(graph: CallGraph, event: ProfileEvent): number {
  const cut = [...blamesOf(graph, event)].filter(([flaw]) => flaw !== "skipped");
  return sumBy(cut, ([, blame]) => shareOf(blame, graph.profile, event));
}

/** What to say beside any figure that comes from stacks. */
export function stackProblems(profile: Profile, event: ProfileEvent): Problem[] {
  const graph = callGraphOf(profile, event);
  if (!graph) return [];
  return [...flawProblems(graph, event), ...unnamedProblems(graph, event)];
}

/** The profile itself speaks only of the modules that have samples. */
function unnamedProblems(graph: CallGraph, { index }: ProfileEvent): Problem[] {
  return [...graph.totals()].flatMap(([{ module }, total]) => {
    const matters =
      module.cost.sampleCount === 0 && total.shareOf(graph.profile.total, index) >= NOTABLE_SHARE;
    return matters && !module.binary ? module.problems : [];
  });
}

function flawProblems(graph: CallGraph, event: ProfileEvent): Problem[] {
  const { profile } = graph;
  return [...blamesOf(graph, event)]
    .map(([flaw, blame]) => ({ flaw, blame, share: shareOf(blame, profile, event) }))
    .filter(({ flaw, share }) => share >= NOTABLE_SHARE || flaw === "overLimit")
    .sort((a, b) => b.share - a.share)
    .map(({ flaw, blame, share }) => {
      const part = `${formatShare(share)} of ${event.label}`;
      const ofCopies =
        graph.copiesOf(event) === undefined ? undefined : describeCopies(flaw, blame, part, event);
      return ofCopies ?? describe(flaw, blame, part, graph.methodOf(event) === "lbr");
    });
}

/** For when stacks are asked for, and the event has none. */
export function whyNoStacks(profile: Profile, event: ProfileEvent): string {
  const others = profile.events.filter((other) => callGraphOf(profile, other)).map(({ label }) => label);
  if (others.length > 0)
    return `${event.label} has no call stacks. Choose an event that has: ${listSome(others)}.`;
  if (event.kind === "spe" && profile.recording.operations?.source === "spe")
    return 'Arm SPE has no call stacks. Record in the mode "auto", which takes them with cycles, beside SPE.';
  return "The recording has no call stacks. Record again with asmheat, which takes them by default, or with perf record -g.";
}

/** The innermost frame that has no frame pointer, and so hides its caller. */
function skipper({ frames, linked, measured }: Stack): StackFrame | undefined {
  // Among the frames from stack copies, a gap stands for those that no copy showed.
  const isGap = (depth: number): boolean => frames[depth].host.module.recorded.path === UNKNOWN_PATH;
  for (let depth = 0; depth < frames.length - 1 && !frames[depth].isEntryPoint(); depth++) {
    const frame = frames[depth];
    if (measured > 0 ? isGap(depth + 1) : !frame.isInKernel && depth !== linked && frame.lacksFramePointer)
      return frame;
  }
  return undefined;
}

function blamesOf(graph: CallGraph, event: ProfileEvent): Map<Flaw, Blame> {
  return getOrCreate(graph.flaws, event.index, () => findBlames(graph, event));
}

function findBlames(graph: CallGraph, event: ProfileEvent): Map<Flaw, Blame> {
  const blames = new Map<Flaw, Blame>();
  const isWalked = graph.methodOf(event) === "fp";
  for (const stack of graph.stacks(event)) {
    const flaw = whyCut(stack);
    const frame = flaw ? stack.frames.at(-1) : isWalked ? skipper(stack) : undefined;
    if (!frame) continue;
    const blame = getOrCreate(blames, flaw ?? "skipped", (): Blame => new Map());
    blame.set(frame.host, (blame.get(frame.host) ?? 0) + stack.period);
  }
  return blames;
}

function shareOf(blame: Blame, { total }: Profile, { index }: ProfileEvent): number {
  return sumBy(blame.values(), Number) / (total.periods[index] || 1);
}

/** For a recording that took stack copies beside its samples. Undefined for a flaw that more copies would not mend. */
function describeCopies(flaw: Flaw, blame: Blame, part: string, { kind }: ProfileEvent): Problem | undefined {
  const { recorded, binary } = mostBlamed(blame);
  const cut = `Call stacks end early for ${part}, so totals are too low.`;
  if (flaw === "copyEnded" || flaw === "tooDeep") {
    const message =
      `${cut} A stack of over 10 KiB needs a run of a second or so. The kernel copies 64 KiB at most, ` +
      "and stops at a page that the program never touched. Past that, callers need -fno-omit-frame-pointer.";
    return { code: "stacks-too-deep", message };
  }
  if ((flaw !== "cut" && flaw !== "skipped") || recorded.kind !== "file" || !binary) return undefined;
  const why =
    kind === "cycles" || kind === "timer"
      ? "No stack sample shows that code's callers: it ran too briefly, or has a frame of over 64 KiB. Give the program more work"
      : "Stacks are sampled by time, which cannot tell which of several callers had these events. Choose an event of time";
  const advice = `${why}, or record with ${USE_DWARF}.`;
  return flaw === "cut"
    ? { code: "stacks-cut", message: `${cut} ${advice}` }
    : {
        code: "stacks-skip-callers",
        message: `Call stacks miss a caller for ${part}, so that caller's total is too low. ${advice}`,
      };
}

function describe(flaw: Flaw, blame: Blame, part: string, isByBranches: boolean): Problem {
  const ranked = [...blame].sort((a, b) => b[1] - a[1]);
  const hosts = ranked.filter(([, period]) => period >= ranked[0][1] * NOTABLE_SHARE).map(([host]) => host);
  const module = mostBlamed(blame);
  const cut = `Call stacks end early for ${part}, so totals are too low.`;
  const problem = (code: string, ...sentences: string[]): Problem => ({ code, message: sentences.join(" ") });
  switch (flaw) {
    case "cut":
      return isByBranches
        ? problem("stacks-cut", cut, `The CPU's branch records held no more calls. Record with ${USE_DWARF}.`)
        : problem("stacks-cut", cut, framePointerAdvice(module, hosts));
    case "skipped":
      return problem(
        "stacks-skip-callers",
        `Call stacks miss a caller for ${part}, so that caller's total is too low.`,
        `No frame pointer is set up in ${listSome(
          hosts.map(({ label }) => label),
          NAMES_SHOWN,
        )}.`,
        module.binary?.machine === Machine.aarch64
          ? `perf 5.17 and later find a leaf function's caller. Or record with ${USE_DWARF}.`
          : `Most system libraries have none, and compilers leave it out of small ` +
              `leaf functions even when asked for it. Record with ${USE_DWARF}.`,
      );
    case "tooDeep":
      return isByBranches
        ? problem("stacks-too-deep", cut, "The CPU keeps at most 32 calls. Record them by fp or dwarf.")
        : problem(
            "stacks-too-deep",
            cut,
            "They are deeper than the kernel follows. Raise kernel.perf_event_max_stack.",
          );
    case "copyEnded":
      return problem(
        "stacks-too-deep",
        cut,
        "They are larger than the part that perf copied. Use frame pointers, or perf record --call-graph dwarf,65528.",
      );
    case "noTable":
      return problem("stacks-cut", cut, whyNoTable(module));
    case "notUnwound":
      return problem(
        "stacks-not-unwound",
        `The callers in user code were not unwound for ${part}, so totals are too low.`,
        "asmheat reads chains of frame pointers, branch records, and stack copies of x86-64 and AArch64. Record with asmheat.",
      );
    case "overLimit":
      return problem(
        "stacks-over-limit",
        `The call stacks are over the limit of ${formatCount(MAX_NODES)} distinct frames, so ${part} has no callers.`,
        "Narrow the profile to a process or thread, or record less.",
      );
  }
}

function mostBlamed(blame: Blame): ProfiledModule {
  const byModule = new Map<ProfiledModule, number>();
  for (const [{ module }, period] of blame) byModule.set(module, (byModule.get(module) ?? 0) + period);
  return maxBy(byModule, ([, period]) => period)?.[0] as ProfiledModule;
}

function whyNoTable(module: ProfiledModule): string {
  if (module.recorded.kind !== "file") return framePointerAdvice(module, []);
  return module.binary
    ? `Some code in ${module.name} has no unwind table. Build it with -fasynchronous-unwind-tables, and give assembly .cfi directives.`
    : `Unwinding needs ${module.name}, which was not found. ` +
        "Name a folder that holds it (--binaries, or the asmheat.binaryPaths setting).";
}
