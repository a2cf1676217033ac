// One function, instruction by instruction: code, counts, source lines, and names for what it refers to.

import { contains, type ElfAddress } from "../base/address";
import { getOrCreate, lastIndexAtMost } from "../base/collections";
import { unlessDamaged, unlessRefused, UserError } from "../base/errors";
import type { Problem } from "../base/problem";
import { baseName, countOf, listSome } from "../base/text";
import { disassembleArm } from "../isa/arm/disassemble";
import { disassemble } from "../isa/disassemble";
import type { Instruction, ListedArchitecture } from "../isa/instruction";
import { Cost } from "../model/cost";
import type { Frame } from "../model/frame";
import { Machine } from "../read/binary/elf";
import type { CodeImage } from "../read/binary/image";
import type { Routine } from "../read/binary/symbols";
import { CompiledText } from "./compiledText";
import { type Excerpt, excerptOf } from "./excerpt";
import type { ProfiledFunction } from "./module";
import type { Profile } from "./profile";
import { sourceOf } from "./sourceCost";

export interface Annotation {
  profile: Profile;
  subject: ProfiledFunction;
  binary: CodeImage;
  architecture: ListedArchitecture;
  instructions: AnnotatedInstruction[];
  /** In an excerpt, where the code that is left out jumps into the rest. */
  hiddenEntries: ElfAddress[];
  sourceText: CompiledText;
  problems: Problem[];
}

export interface AnnotatedInstruction extends Instruction {
  cost: Cost;
  frames: Frame[];
  /** Set where a branch in this function lands. */
  label?: string;
  /** The name of its `target` or `reference`, and the address that Go to Definition leads to. */
  destination?: { name: string; address?: ElfAddress };
}

/** About a million instructions; generated parsers and interpreters stay far below. */
export const MAX_FUNCTION_BYTES = 4 * 2 ** 20;
/** Over all instructions: 100,000 of them, each inlined 40 deep. */
const MAX_FRAMES = 4_000_000;

export const ARCHITECTURES: Partial<Record<number, ListedArchitecture>> = {
  [Machine.x86_64]: "x86-64",
  [Machine.aarch64]: "aarch64",
  [Machine.arm]: "arm",
};

/** With no debug info read, as is enough to follow its flow and values. */
export type BareAnnotation = Pick<Annotation, "subject" | "binary" | "architecture" | "hiddenEntries"> & {
  instructions: (Instruction & Pick<AnnotatedInstruction, "destination">)[];
};

async function decode(
  subject: ProfiledFunction,
): Promise<Pick<Annotation, "binary" | "architecture"> & { routine: Routine; whole: Instruction[] }> {
  if (!subject.code) throw new UserError(whyNoCode(subject));
  const { binary, routine } = subject.code;
  const architecture = ARCHITECTURES[binary.machine];
  if (!architecture) {
    throw new UserError(
      `${binary.name} is not x86-64, AArch64 or 32-bit Arm code, so asmheat cannot disassemble it.`,
    );
  }
  const whole = await instructionsOf(architecture, binary, routine, readCode(subject.label, binary, routine));
  return { binary, routine, architecture, whole };
}

export async function annotateBarely(subject: ProfiledFunction): Promise<BareAnnotation> {
  const { binary, routine, architecture, whole } = await decode(subject);
  const labels = labelTargets(whole, binary, routine);
  const instructions = whole.map((each) => ({ ...each, destination: destinationOf(each, binary, labels) }));
  return { subject, binary, architecture, instructions, hiddenEntries: [] };
}

export async function annotate(profile: Profile, subject: ProfiledFunction): Promise<Annotation> {
  const { binary, routine, architecture, whole } = await decode(subject);
  const sampled = subject.sites.map(({ address }) => address);
  const excerpt = profile.allowsExcerpts ? excerptOf(whole, sampled) : undefined;
  const code = excerpt?.instructions ?? whole;
  const labels = labelTargets(code, binary, routine);
  const noCost = new Cost(profile.eventCount);
  const frames = framesOf(subject.label, binary, code);
  const instructions = code.map((instruction, index): AnnotatedInstruction => {
    // Spelled out, so that every instruction has one shape and the engine need not grow it.
    const { address, size, mnemonic, operands, transfer, target, cases, reference } = instruction;
    return {
      address,
      size,
      mnemonic,
      operands,
      transfer,
      target,
      cases,
      reference,
      cost: noCost,
      frames: frames[index],
      label: labels.get(address),
      destination: destinationOf(instruction, binary, labels),
    };
  });
  const sourceText = new CompiledText(profile, subject);
  const hiddenEntries = excerpt?.entries ?? [];
  const annotation = { profile, subject, binary, architecture, instructions, hiddenEntries, sourceText };
  const problems = [...addSamples(instructions, subject), ...sourceProblems(annotation)];
  return { ...annotation, problems: excerpt ? [excerptProblem(subject, excerpt), ...problems] : problems };
}

function excerptProblem({ label }: ProfiledFunction, { leftOut }: Excerpt): Problem {
  const message =
    `${label} is very long, so ${countOf(leftOut, "instruction")} far from its samples are left out, as .skip. ` +
    "--whole shows all.";
  return { code: "excerpt", message };
}

/** Only the instructions. Undefined for a function that cannot be disassembled. */
export async function bareInstructions({
  code,
  label,
}: ProfiledFunction): Promise<Instruction[] | undefined> {
  const architecture = code && ARCHITECTURES[code.binary.machine];
  if (!architecture) return undefined;
  return unlessRefused(() =>
    instructionsOf(architecture, code.binary, code.routine, readCode(label, code.binary, code.routine)),
  );
}

export function instructionsOf(
  architecture: ListedArchitecture,
  binary: CodeImage,
  routine: Routine,
  bytes: Buffer,
): Promise<Instruction[]> {
  const { start, mode } = routine;
  const stretches = binary.stretchesIn(routine);
  if (architecture === "arm") return disassembleArm(bytes, start, stretches, mode);
  return disassemble(
    architecture,
    bytes,
    start,
    stretches.filter(({ kind }) => kind === "data"),
  );
}

export function whyNoCode({ module, routine }: ProfiledFunction): string {
  const { kind, path } = module.recorded;
  if (routine && module.binary?.whyNoBytes) return module.binary.whyNoBytes;
  const damage = module.problems.find(({ code }) => code === "damaged-binary");
  if (damage) return damage.message;
  const advice = kind === "file" ? " Use a copy that is not stripped." : "";
  if (module.binary) return `These samples lie outside every known function of ${module.name}.${advice}`;
  if (kind === "file") return module.problems[0].message;
  return (
    module.absence?.message ??
    `These samples are in ${path}, which is not a file that asmheat can read code from.`
  );
}

function readCode(label: string, binary: CodeImage, { start, end }: Routine): Buffer {
  if (end - start > MAX_FUNCTION_BYTES) {
    throw new UserError(
      `${label} is over the limit of 4 MiB of code for one listing. Choose another function.`,
    );
  }
  return unlessDamaged(
    () => binary.bytesAt(start, end),
    (cause) => {
      throw new UserError(
        `Cannot read the code of ${label} from ${binary.name}: ${cause}. Rebuild or copy it again.`,
        { kind: "setting", name: "asmheat.binaryPaths" },
      );
    },
  );
}

function framesOf(label: string, binary: CodeImage, code: Instruction[]): Frame[][] {
  let count = 0;
  return code.map(({ address }) => {
    const frames = binary.framesAt(address);
    count += frames.length;
    if (count <= MAX_FRAMES) return frames;
    throw new UserError(
      `${label} has too many levels of inlined code for one listing. Choose another function.`,
    );
  });
}

/** Names each place that a branch in the function goes to, in address order. */
function labelTargets(code: Instruction[], binary: CodeImage, routine: Routine): Map<ElfAddress, string> {
  const targets = new Set<ElfAddress>();
  code.forEach(({ target, transfer }) => {
    // A recursive call goes to the function, not to a place in it.
    if (target !== undefined && !(transfer === "call" && target === routine.start)) targets.add(target);
  });
  const labels = new Map<ElfAddress, string>();
  let numbered = 0;
  code.forEach(({ address }) => {
    const label = binary.labelAt(address) ?? (targets.has(address) ? `.L${++numbered}` : undefined);
    if (label && contains(routine, address)) labels.set(address, label);
  });
  return labels;
}

function destinationOf(
  { target, reference, transfer }: Instruction,
  binary: CodeImage,
  labels: Map<ElfAddress, string>,
): AnnotatedInstruction["destination"] {
  const address = target ?? reference;
  if (address === undefined) return undefined;
  const slotTarget = target === undefined ? binary.slotTarget(address) : undefined;
  if (slotTarget) return slotTarget;
  const isFunctionCall = transfer === "call" && binary.routineAt(address)?.start === address;
  const name = (isFunctionCall ? undefined : labels.get(address)) ?? binary.describe(address);
  return name === undefined ? undefined : { name, address };
}

function addSamples(instructions: AnnotatedInstruction[], subject: ProfiledFunction): Problem[] {
  const addresses = instructions.map(({ address }) => address);
  let misaligned = 0;
  for (const { address, cost } of subject.sites) {
    const instruction = instructions[lastIndexAtMost(addresses, address)];
    const isFirst = instruction.cost.sampleCount === 0;
    instruction.cost = isFirst ? cost : Cost.sum(cost.samples.length, [instruction, { cost }]);
    if (instruction.address !== address) misaligned += cost.sampleCount;
  }
  if (misaligned === 0) return [];
  const message =
    `${countOf(misaligned, "sample")} fell inside an instruction of ${subject.label}, and not at its start. ` +
    "The code may jump over a prefix, hold data, or have been patched at run time.";
  return [{ code: "misaligned-samples", message }];
}

function sourceProblems(annotation: Omit<Annotation, "problems">): Problem[] {
  const { profile, subject, binary, instructions, sourceText } = annotation;
  const frames = distinctFrames(instructions);
  if (frames.length === 0) return [noLinesProblem(subject, binary)];
  // All are looked for, since a file that has moved may be found by only one of its functions.
  if (frames.filter((frame) => sourceOf(profile, subject, frame)).length === 0) {
    const message =
      `Cannot find ${frames[0].file}, so only line numbers are shown. ` +
      "Name the folder that holds it (--sources, or the asmheat.sourcePaths setting).";
    return [{ code: "source-missing", message }];
  }
  return (["differs", "newer"] as const).flatMap((freshness) => {
    const changed = frames.filter((frame) => sourceText.freshnessOf(frame) === freshness);
    const names = [...new Set(changed.map(({ file }) => baseName(file)))];
    const claim =
      freshness === "differs"
        ? `changed after ${binary.name} was built`
        : `${names.length > 1 ? "are" : "is"} newer than ${binary.name}, and may not be what was compiled`;
    const message = `${listSome(names)} ${claim}, so only line numbers are shown. Rebuild and record again.`;
    return names.length > 0 ? [{ code: "source-changed", message }] : [];
  });
}

/** One for each function in each file, which is all that finding a source goes by. */
function distinctFrames(instructions: AnnotatedInstruction[]): Frame[] {
  const byFile = new Map<string, Map<string, Frame>>();
  const add = (frame: Frame): unknown =>
    getOrCreate(byFile, frame.file, () => new Map()).set(frame.symbol, frame);
  new Set(instructions.map(({ frames }) => frames)).forEach((frames) => frames.forEach(add));
  return [...byFile.values()].flatMap((bySymbol) => [...bySymbol.values()]);
}

function noLinesProblem(subject: ProfiledFunction, binary: CodeImage): Problem {
  if (subject.routine?.managed?.language === "csharp")
    return {
      code: "no-source-lines",
      message: ".NET gives no source lines for its code, so heat is shown on assembly only.",
    };
  const what = binary.hasDebugInfo ? `${subject.label} in ${binary.name}` : binary.name;
  const { recorded, hasLostDebugInfo } = subject.module;
  const advice =
    recorded.kind === "file" && !hasLostDebugInfo
      ? " Build with -g (in Rust, debug = true) for source lines."
      : "";
  const message = `${what} has no debug info${hasLostDebugInfo ? " that can be read" : ""}, so heat is shown on assembly only.${advice}`;
  return { code: "no-debug-info", message };
}
