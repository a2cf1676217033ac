// The pieces of code whose loads can be counted apart.

import type { Loop } from "../../analysis/flow/loops";
import type { Tiers, TiersQuery } from "../../api/memory";
import { type ElfAddress, formatAddress, hexDigits } from "../../base/address";
import { maxBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import { listSome } from "../../base/text";
import type { ProfiledFunction } from "../../profile/module";
import type { AnalyzedFunction } from "../open/analyzedFunction";

/** With no `subject`, all code. */
export interface Scope extends Pick<Tiers["scope"], "kind" | "title"> {
  subject?: ProfiledFunction;
  holds(address: ElfAddress): boolean;
}

export const WHOLE_RECORDING: Scope = { kind: "recording", title: "the whole recording", holds: () => true };

export function functionScope(subject: ProfiledFunction): Scope {
  const { label, routine } = subject;
  const holds = (address: ElfAddress): boolean => subject.module.binary?.routineAt(address) === routine;
  return { kind: "function", title: label, subject, holds };
}

/** The load at an address, or the innermost loop around it. */
export function scopeAt(
  { subject, analysis: { code } }: AnalyzedFunction,
  { kind, at }: NonNullable<TiersQuery["address"]>,
): Scope {
  const op = code.opAt(at);
  const place = formatAddress(at);
  if (!op)
    throw new UserError(
      `No instruction of ${subject.label} starts at ${place}. "asmheat annotate" lists them.`,
    );
  if (kind === "load") return loadScope(subject, at);
  if (op.block.loop) return loopScope(subject, op.block.loop);
  const starts = code.loops.map(({ header }) => formatAddress(header.first.address));
  const known = starts.length > 0 ? `Its loops start at ${listSome(starts)}.` : "It has none.";
  throw new UserError(`${place} is in no loop of ${subject.label}. ${known}`);
}

/** Narrowest first: each of the instructions, or all as one if they are a source `line`; then their loop and function. */
export function scopesAround(
  { subject, analysis }: AnalyzedFunction,
  addresses: ElfAddress[],
  line?: string,
): Scope[] {
  const loops = addresses.flatMap((address) => analysis.code.opAt(address)?.block.loop ?? []);
  const loop = maxBy(loops, ({ depth }) => depth);
  const own =
    line === undefined
      ? addresses.map((address) => loadScope(subject, address))
      : [scopeOf("line", line, subject, addresses)];
  return [...own, ...(loop ? [loopScope(subject, loop)] : []), functionScope(subject)];
}

function loopScope(subject: ProfiledFunction, loop: Loop): Scope {
  const title = `the loop at ${hexDigits(loop.first.address)}-${hexDigits(loop.last.address)}`;
  return scopeOf(
    "loop",
    title,
    subject,
    loop.ops().map(({ address }) => address),
  );
}

function loadScope(subject: ProfiledFunction, load: ElfAddress): Scope {
  return scopeOf("load", `the load at ${hexDigits(load)}`, subject, [load]);
}

function scopeOf(
  kind: Scope["kind"],
  title: string,
  subject: ProfiledFunction,
  addresses: ElfAddress[],
): Scope {
  const members = new Set(addresses);
  return { kind, title, subject, holds: (address) => members.has(address) };
}
