// What a recording's events are called, and what they measure. Both come from the file, never from the
// request: asked for cycles on a machine with no PMU, perf silently records the timer.

import type { EventKind } from "../../api/event";
import { TWO_TO_32 } from "../../base/bits";
import { AttributeFlag, type EventAttribute } from "./attribute";

const TYPE_HARDWARE = 0;
const TYPE_SOFTWARE = 1;
const TYPE_RAW = 4;

/** The kernel's generic events, in the order of their `config` numbers. */
const GENERIC_NAMES: Partial<Record<number, string[]>> = {
  [TYPE_HARDWARE]: [
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
  ],
  [TYPE_SOFTWARE]: [
    ...["cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations"],
    ...["minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"],
  ],
};

const MODIFIERS = /(:|(?<=\/))[ukhHGIpPSDWe]+(?=\/?$)/;

function kindOf(attribute: EventAttribute): EventKind {
  const name = genericName(attribute) ?? attribute.name ?? "";
  if (/^(cpu|task)-clock$/.test(name)) return "timer";
  if (/(^|\/)(cpu[-_])?cycles([:/,]|$)/i.test(name)) return "cycles";
  return name === "dummy" ? "tracking" : "other";
}

/** perf's name for each event, numbered where two would be the same. The one at index `spe` is called so. */
export function describeAttributes(
  attributes: EventAttribute[],
  spe?: number,
): { name: string; kind: EventKind }[] {
  const names = numberRepeats(
    attributes.map((attribute, index) =>
      index === spe ? "spe" : (attribute.name ?? nameFromAttribute(attribute)),
    ),
  );
  return names.map((name, index) => ({ name, kind: index === spe ? "spe" : kindOf(attributes[index]) }));
}

/** Names for column heads: `cycles:Pu` becomes `cycles`, unless its modifiers tell it from another event. */
export function eventLabels(names: string[]): string[] {
  const plain = names.map((name) => name.replace(MODIFIERS, ""));
  return plain.map((label, index) =>
    plain.indexOf(label) === plain.lastIndexOf(label) ? label : names[index],
  );
}

function genericName({ type, config }: EventAttribute): string | undefined {
  // On hybrid CPUs the high half of `config` picks the kind of core.
  return GENERIC_NAMES[type]?.[config >>> 0];
}

function nameFromAttribute(attribute: EventAttribute): string {
  const { type, config, flags } = attribute;
  const base =
    genericName(attribute) ?? `${type === TYPE_RAW ? "r" : `type${type}/0x`}${config.toString(16)}`;
  const modifiers = modifiersOf(flags);
  const kindOfCore = type === TYPE_HARDWARE ? Math.floor(config / TWO_TO_32) : 0;
  if (kindOfCore > 0) return `cpu_type${kindOfCore}/${base}/${modifiers}`;
  return modifiers ? `${base}:${modifiers}` : base;
}

/** The letters that perf prints for these flags, so that an event has the same name in both tools. */
function modifiersOf(flags: number): string {
  const has = (flag: keyof typeof AttributeFlag): boolean => (flags & AttributeFlag[flag]) !== 0;
  const unless = (flag: keyof typeof AttributeFlag, letter: string): string => (has(flag) ? "" : letter);
  const levels = unless("excludeKernel", "k") + unless("excludeUser", "u") + unless("excludeHypervisor", "h");
  const precision = "p".repeat(Number(has("preciseLow")) + 2 * Number(has("preciseHigh")));
  const modifiers = (levels === "kuh" ? "" : levels) + precision;
  // Any other modifier flips perf's default for guests.
  const isDefault = !has("excludeHost") && has("excludeGuest") === (modifiers === "");
  return isDefault ? modifiers : modifiers + unless("excludeHost", "H") + unless("excludeGuest", "G");
}

function numberRepeats(names: string[]): string[] {
  const seen = new Map<string, number>();
  return names.map((name) => {
    const count = (seen.get(name) ?? 0) + 1;
    seen.set(name, count);
    return count === 1 ? name : `${name}#${count}`;
  });
}
