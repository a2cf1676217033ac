// Checks the values of options up front, so that a typing error does not cost a recording.

import type { TimeRange } from "../../api/opening";
import { type ElfAddress, parseAddress } from "../../base/address";
import { type Parse, UsageError } from "./command";

/** The longest delay that a timer can hold is 24 days. */
const MAX_SECONDS = 2_000_000;

export const text: Parse<string> = (given) => given;
export const trimmed: Parse<string> = (given) => given.trim();

export const wholeNumber: Parse<number> = (given, flag) => {
  if (/^[1-9]\d{0,8}$/.test(given)) return Number(given);
  throw new UsageError(`${flag} takes a whole number above 0, not "${given}".`);
};

export const seconds: Parse<number> = (given, flag) => {
  if (/^\d*\.?\d+$/.test(given) && Number(given) > 0 && Number(given) <= MAX_SECONDS) return Number(given);
  throw new UsageError(`${flag} takes a number of seconds such as 10 or 0.5, not "${given}".`);
};

/** Either end may be left out. */
export const timeRange: Parse<TimeRange> = (given, flag) => {
  const [, from = "", to = ""] = /^\s*(\d*\.?\d+)? ?s? ?[-–] ?(\d*\.?\d+)? ?s?\s*$/.exec(given) ?? [];
  if (!from && !to)
    throw new UsageError(`${flag} takes seconds such as 1.5-4, with a point and no comma, not "${given}".`);
  if (to && Number(to) <= Number(from))
    throw new UsageError(`${flag} must end after it starts, which "${given}" does not.`);
  return { from: Number(from), to: to ? Number(to) : undefined };
};

export const percent: Parse<number> = (given, flag) => {
  if (/^(\d{1,6}(\.\d+)?|\.\d+) ?%?$/.test(given.trim())) return parseFloat(given);
  throw new UsageError(`${flag} takes a percentage such as 10 or 2.5, not "${given}".`);
};

/** A listing shows addresses without `0x`, so they are taken either way. */
export const address: Parse<ElfAddress> = (given, flag) => {
  const digits = /^(?:0x)?([0-9a-f]{1,16})$/i.exec(given.trim())?.[1];
  const parsed = digits === undefined ? undefined : parseAddress(`0x${digits}`);
  if (parsed !== undefined) return parsed;
  throw new UsageError(`${flag} takes an address from a listing, such as 0x1340, not "${given}".`);
};

/** `NAME=VALUE`. */
export const pair: Parse<{ name: string; value: string }> = (given, flag) => {
  const at = given.indexOf("=");
  if (at < 1) throw new UsageError(`${flag} takes two things joined by "=", not "${given}".`);
  return { name: given.slice(0, at), value: given.slice(at + 1) };
};

export function byName(pairs: { name: string; value: string }[] = []): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}

export function oneOf<const T extends string>(choices: readonly T[]): Parse<T> {
  return (given, flag) => {
    const choice = choices.find((each) => each === given.trim());
    if (choice !== undefined) return choice;
    throw new UsageError(
      `${flag} takes ${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}, not "${given}".`,
    );
  };
}

export function withCommas<T>(parse: Parse<T>): Parse<T[]> {
  return (given, flag) => given.split(",").map((part) => parse(part, flag));
}

export function onlyFile(operands: string[], kind = "recording"): string {
  if (operands.length === 1) return operands[0];
  throw new UsageError(operands.length === 0 ? `Name the ${kind} to read.` : `Name only one ${kind}.`);
}
