// Places an answer in the user's own code: its function, its instruction and its source line.

import type { Op } from "../../analysis/code";
import { blamesNothing } from "../../analysis/limits/region";
import { refOf } from "../../analysis/ref";
import type { Answer } from "../../api/explain";
import type { InstructionRef } from "../../api/instructionRef";
import type { ElfAddress } from "../../base/address";
import { maxBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { Frame } from "../../model/frame";
import type { ProfiledFunction } from "../../profile/module";
import { isDependencyFile, ownOrDependencyFrames } from "../../profile/sourceCost";
import { languageOf } from "../../read/binary/language";
import { compactName } from "../../read/binary/compactName";
import type { Analyze } from "../open/analyses";
import type { OpenProfile } from "../open/openProfile";
import type { Candidate } from "./candidate";
import { runtimeLanguageOf } from "./routines";

const MAX_OPS_ASKED = 400;

export async function placed(
  { place, limit }: Candidate,
  { handles, names }: OpenProfile,
  analyze: Analyze,
): Promise<Partial<Answer>> {
  if (!place) return {};
  const { host, isCallee } = place;
  if (isCallee) return { function: handles.ref(host), language: runtimeLanguageOf(host) };
  const { binary } = host.module;
  const address = place.address ?? maxBy(host.sites, ({ cost }) => cost.sampleCount)?.address;
  const result = await analyze(host);
  const analyzed = result instanceof UserError ? undefined : result;
  const op = analyzed?.analysis.code.ops.findLast((each) => each.address <= (address ?? -1));
  const shown = op && standInFor(op, host);
  const spot = shown?.address ?? address;
  const frame =
    (shown && blamesNothing(limit) ? lineInLoop(shown, host) : undefined) ?? ownLineAt(host, spot);
  const isInlined = frame && spot !== undefined && frame.symbol !== binary?.framesAt(spot).at(-1)?.symbol;
  const named = (ref: InstructionRef): InstructionRef => ({
    ...ref,
    access: analyzed && names.quickNameOf(analyzed.analysis.code.ops[ref.index], analyzed),
  });
  const isOfData = limit.cause === "memory" || limit.cause === "contention";
  return {
    function: handles.ref(host),
    limit: "reloads" in limit ? { ...limit, reloads: limit.reloads.map(named) } : limit,
    at: op && (isOfData ? named(refOf(op)) : refOf(op)),
    source: frame && handles.lineOf(host, frame),
    inlined: isInlined ? compactName(handles.named(frame).function) : undefined,
    isInDependency: (frame && isDependencyFile(frame.file)) || undefined,
    sourceText: frame && analyzed?.sourceText.quote(frame),
    language: binary && host.routine ? languageOf(binary, host.routine) : "c",
  };
}

/** A compiler gives no line to what it has merged or unrolled. Another such instruction of the loop then stands in, or a neighbour. */
function standInFor(op: Op, host: ProfiledFunction): Op | undefined {
  const hasLine = ({ address }: Op): boolean =>
    ownLineAt(host, address) !== undefined && host.module.binary?.framesAt(address).at(0)?.line !== 0;
  if (hasLine(op)) return op;
  const twins = op.block.loop
    ?.ops()
    .filter((each) => each.mnemonic === op.mnemonic && each.loads === op.loads);
  return [...(twins ?? []), ...op.block.ops].find(hasLine);
}

export function ownLineAt(host: ProfiledFunction, address: ElfAddress | undefined): Frame | undefined {
  return ownLinesAt(host, address).at(0);
}

function ownLinesAt({ module }: ProfiledFunction, address: ElfAddress | undefined): Frame[] {
  return address === undefined ? [] : ownOrDependencyFrames(module.binary?.framesAt(address) ?? []);
}

/** An answer about a whole loop belongs in the function that has the loop, and not in an operator that is inlined there. */
function lineInLoop(op: Op, host: ProfiledFunction): Frame | undefined {
  const chains = (op.block.loop?.ops() ?? op.code.ops)
    .slice(0, MAX_OPS_ASKED)
    .map(({ address }) => ownLinesAt(host, address));
  const isUsual = ({ symbol }: Frame): boolean =>
    chains.filter((frames) => frames.some((frame) => frame.symbol === symbol)).length > chains.length / 2;
  return ownLinesAt(host, op.address).find(isUsual);
}

/** The same for all places on one line of the user's. */
export function lineKeyOf(place: Candidate["place"]): string | undefined {
  const line = place && ownLineAt(place.host, place.address);
  return line && `${line.file}:${line.line}`;
}
