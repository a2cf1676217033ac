// An event as the user names it, and what perf is told for it.

import { UserError } from "../../base/errors";
import { armCodeOf, armNameOf } from "./armEvents";

export interface CountedEvent {
  /** The event's name, as it was written. */
  name: string;
  /** The event as it is spelled for perf's `-e`. Absent for one of Arm's on another architecture, where its code means something else. */
  spec?: string;
  /** One name, in lower case, for all the ways to write this event. */
  role: string;
  modifiers: string;
  /** "core" takes one of the CPU's counters, and "other" does not. A name from perf's tables may be either. */
  source: "core" | "other" | "unknown";
  armCode?: number;
}

/** Far above the 250 that a core has. */
export const MAX_EVENTS = 512;

const ALIASES = new Map([
  ["cpu-cycles", "cycles"],
  ["cpu_cycles", "cycles"],
  ["inst_retired", "instructions"],
  ["branch-instructions", "branches"],
  ["idle-cycles-frontend", "stalled-cycles-frontend"],
  ["idle-cycles-backend", "stalled-cycles-backend"],
  ["faults", "page-faults"],
  ["cs", "context-switches"],
  ["migrations", "cpu-migrations"],
]);

const SOFTWARE =
  /^((cpu|task)-clock|\w+-faults|\w+-switches|cpu-migrations|(duration|user|system)_time|dummy)$/;
const GENERIC = /^(.*cycles.*|instructions|branch.*|cache-.*|(l1|llc|dtlb|itlb|node)-.*)$/;
const CORE_PMU = /^(cpu(_core|_atom)?|armv\d.*)$/;
const RAW = /^r(?:0x)?([0-9a-f]{1,16})$|^0x([0-9a-f]{1,16})$/i;
const MODIFIED = /^(.+?)(?::([ukhIGHpPSDWeb]+))?$/;
const ON_PMU = /^([\w.*-]+)\/(.*)\/([a-zA-Z]*)$/;
/** perf's rows are split at semicolons. */
const SPELLING = /^\w[\w.:=,/*?@+-]*$/;

/** Splits a list as `-e` takes it. Each result is one event, or the events that braces group. */
export function splitEvents(list: string): string[][] {
  const items = splitAtCommas(list).map((item) => {
    const [, members, modifiers] = /^\{(.*)\}(?::([a-zA-Z]+))?$/.exec(item) ?? [];
    return members ? splitAtCommas(members).map((name) => withModifiers(name, modifiers)) : [item];
  });
  const wrong = items.flat().find((name) => !SPELLING.test(name));
  if (wrong === undefined && items.length > 0) return items;
  throw new UserError(
    `"${wrong ?? list}" is not an event. Write a name such as cycles or L1D_CACHE_REFILL, a raw code such as r11, or PMU/TERMS/.`,
  );
}

/** Commas inside braces, and between the slashes of `cpu/event=1,umask=2/`, do not split. */
function splitAtCommas(list: string): string[] {
  const items = list.match(/(?:\{[^{}]*\}|(?<!mem:\w*)\/[^/]*\/|[^,])+/g) ?? [];
  return items.map((item) => item.trim()).filter(Boolean);
}

function withModifiers(name: string, modifiers = ""): string {
  const needsColon = modifiers !== "" && !ON_PMU.test(name) && !MODIFIED.exec(name)?.[2];
  return name + (needsColon ? ":" : "") + modifiers;
}

export function describeEvent(name: string, isArm: boolean): CountedEvent {
  const onPmu = ON_PMU.exec(name);
  if (onPmu) {
    const [, pmu, terms, modifiers] = onPmu;
    if (!CORE_PMU.test(pmu))
      return { name, spec: name, role: `${pmu}/${terms}/`, modifiers, source: "other" };
    const code = /^(?:event|config)=(\w+)/.exec(terms)?.[1];
    const armCode = isArm ? (code === undefined ? armCodeOf(terms) : Number(code)) : undefined;
    return { name, spec: name, role: roleOf(terms, armCode), modifiers, source: "core", armCode };
  }
  const [, base, modifiers = ""] = MODIFIED.exec(name) ?? [name, name];
  const digits = RAW.exec(base)?.slice(1).find(Boolean);
  const named = armCodeOf(base);
  if (digits === undefined && named === undefined) {
    const role = roleOf(base);
    const isOther = SOFTWARE.test(role) || base.includes(":");
    return {
      name,
      spec: name,
      role,
      modifiers,
      source: isOther ? "other" : GENERIC.test(role) ? "core" : "unknown",
    };
  }
  // As raw codes, Arm's events work with a perf that is older than the core.
  const armCode = isArm ? (named ?? parseInt(digits ?? "", 16)) : undefined;
  const raw = digits ?? armCode?.toString(16);
  const spec = raw === undefined ? undefined : withModifiers(`r${raw}`, modifiers);
  return { name, spec, role: roleOf(base, armCode), modifiers, source: "core", armCode };
}

export function roleOf(name: string, armCode?: number): string {
  const plain = ((armCode === undefined ? undefined : armNameOf(armCode)) ?? name).toLowerCase();
  return ALIASES.get(plain) ?? plain;
}

export function isTracepoint({ role, source }: CountedEvent): boolean {
  return source === "other" && role.includes(":") && !role.startsWith("mem:");
}

/** These happen in the kernel alone, so a count of user space is always zero. */
export function needsKernel({ role }: CountedEvent): boolean {
  return /^(\w+-switches|cpu-migrations)$/.test(role);
}

/** No program runs without these, but emulators and some CPUs offer them and leave them at zero. */
export function isNeverZero({ role, modifiers }: CountedEvent): boolean {
  return (
    /^(cycles|instructions|stall(_frontend|_backend)?|stalled-cycles-\w+)$/.test(role) &&
    /^u?$/.test(modifiers)
  );
}
