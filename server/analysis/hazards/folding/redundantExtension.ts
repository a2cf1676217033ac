// An extension of a loaded value that the load has done already, or could do.

import type { Register } from "../../../isa/effects";
import { cite } from "../../cite";
import type { Op } from "../../code";
import { onlyProducer } from "../../registers";
import type { Hazard, Rule } from "../rule";
import { type Extension, EXTENSION_FORMS, type Widening } from "./extensionForms";
import { nearbyProducer, opsWithin, setsLiveFlags, soleUse, touches } from "./fold";

const ALREADY_EXTENDED = "This extends a value that its load has already extended.";

export const redundantExtension: Rule = {
  id: "redundant-extension",
  family: "instruction",
  place: 3,
  firesOn: "Extending what the load has extended, or what another load could",
  quietOn: "Another value on another path; flags that are needed",
  find: ({ ops, code }) =>
    ops.flatMap((op) => {
      const extension = EXTENSION_FORMS[code.architecture].extensionIn(op);
      return (extension && (needlessHazard(op, extension) ?? foldingHazard(op, extension))) ?? [];
    }),
};

/** It changes nothing, so it can go whatever else uses the value. */
function needlessHazard(op: Op, extension: Extension): Hazard | undefined {
  const load = extension.source === extension.result ? onlyProducer(op, extension.source) : undefined;
  const loaded = load && wideningBy(load, extension.source);
  if (!loaded || !isSame(loaded, combine(loaded, extension)) || setsLiveFlags(op)) return undefined;
  return {
    at: op,
    related: [load],
    summary: ALREADY_EXTENDED,
    evidence: `${cite(load)} ${describe(loaded)}, so this changes nothing.`,
    fix: { assembly: "Delete it.", source: sourceFix(loaded) },
    rewrite: { replaces: [op], code: [] },
  };
}

/** Another load, in the place of the first, gives the result at once. */
function foldingHazard(op: Op, extension: Extension): Hazard | undefined {
  const { source, result } = extension;
  const load = nearbyProducer(op, source);
  const loaded = load && wideningBy(load, source);
  const wanted = loaded && combine(loaded, extension);
  if (!load || !wanted || opsWithin(load, op).some((other) => touches(other, result))) return undefined;
  const [{ base, step }] = load.effects?.accesses ?? [];
  if ((step !== undefined && base === result) || setsLiveFlags(op)) return undefined;
  const code = EXTENSION_FORMS[op.code.architecture].spellLoad(load, wanted, result);
  const unlessReturned = code ? soleUse(load, op) : undefined;
  if (!code || !unlessReturned) return undefined;
  return {
    at: op,
    related: [load],
    summary: isSame(loaded, wanted) ? ALREADY_EXTENDED : "The load could do this extension itself.",
    evidence: `${cite(load)} ${describe(loaded)}, and nothing else uses its result.`,
    fix: { assembly: "Delete it, and make the load:", source: sourceFix(wanted) },
    rewrite: { replaces: [op, load], code: [code] },
    unlessReturned,
  };
}

function wideningBy(load: Op, register: Register): Widening | undefined {
  if (load.effects?.operation !== "load" || load.effects.writes[0] !== register) return undefined;
  return EXTENSION_FORMS[load.code.architecture].wideningIn(load);
}

/** The one widening of the loaded bits that has the effect of both, if there is one. */
function combine(loaded: Widening, then: Widening): Widening | undefined {
  if (then.fromBits < loaded.fromBits) return undefined;
  if (then.fromBits === loaded.fromBits) return { fromBits: then.fromBits, signedTo: then.signedTo };
  if (!loaded.signedTo) return loaded;
  if (then.signedTo) return { fromBits: loaded.fromBits, signedTo: then.signedTo };
  return then.fromBits === 32 ? { fromBits: loaded.fromBits, signedTo: 32 } : undefined;
}

function isSame(a: Widening, b: Widening | undefined): boolean {
  return a.fromBits === b?.fromBits && a.signedTo === b.signedTo;
}

function describe({ fromBits, signedTo }: Widening): string {
  return signedTo
    ? `sign-extends ${fromBits} bits to ${signedTo}`
    : `clears all but the low ${fromBits} bits`;
}

function sourceFix({ fromBits, signedTo }: Widening): string {
  const type = (bits: number): string => `\`${signedTo ? "" : "u"}int${bits}_t\``;
  const wide = type(signedTo ?? Math.max(32, fromBits * 2));
  return `Read the ${type(fromBits)} straight into a variable of type ${wide}, with no cast or mask after it.`;
}
