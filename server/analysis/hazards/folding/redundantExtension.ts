// An extension of a loaded value that the load has done already, or could do.

import { type Extension, isPlainMove, type Register } from "../../../isa/effects";
import { EXTENDING_LOADS } from "../../../isa/rewrite/extendingLoads";
import { namesHighByte } from "../../../isa/rewrite/spell";
import type { Op } from "../../code";
import { refOf } from "../../ref";
import { onlyProducer } from "../../values/defUse";
import { nearbyProducer, opsWithin, setsLiveFlags, soleUse, touches } from "../neighbours";
import { BUSY_CORE, type Hazard, type Rule } from "../rule";

export const redundantExtension: Rule<"redundant-extension"> = {
  id: "redundant-extension",
  family: "instruction",
  place: 3,
  firesOn: "Extending what the load has extended, or what another load could",
  quietOn: "Another value on another path; flags that are needed",
  bearsOn: BUSY_CORE,
  find: ({ ops }) =>
    ops.flatMap((op) => {
      const extension = extensionIn(op);
      return (extension && (needlessHazard(op, extension) ?? foldingHazard(op, extension))) ?? [];
    }),
};

interface RegisterExtension extends Extension {
  source: Register;
  result: Register;
}

function extensionIn(op: Op): RegisterExtension | undefined {
  const { effects } = op;
  if (!effects?.extension || op.loads || effects.reads.length === 0 || namesHighByte(op)) return undefined;
  const [[source], [result]] = [effects.reads, effects.writes];
  // A 32-bit copy to another register is there to copy.
  return isPlainMove(effects) && source !== result ? undefined : { ...effects.extension, source, result };
}

/** It changes nothing, so it can go whatever else uses the value. */
function needlessHazard(op: Op, extension: RegisterExtension): Hazard<"redundant-extension"> | undefined {
  const load = extension.source === extension.result ? onlyProducer(op, extension.source) : undefined;
  const loaded = load && extensionBy(load, extension.source);
  if (!loaded || !isSame(loaded, combine(loaded, extension)) || setsLiveFlags(op)) return undefined;
  return {
    at: op,
    related: [load],
    facts: { load: refOf(load), loaded, wanted: loaded, isNeedless: true },
    rewrite: { replaces: [op], code: [] },
  };
}

/** Another load, in the place of the first, gives the result at once. */
function foldingHazard(op: Op, extension: RegisterExtension): Hazard<"redundant-extension"> | undefined {
  const { source, result } = extension;
  const load = nearbyProducer(op, source);
  const loaded = load && extensionBy(load, source);
  const wanted = loaded && combine(loaded, extension);
  if (!load || !wanted || opsWithin(load, op).some((other) => touches(other, result))) return undefined;
  const [{ base, step }] = load.effects?.accesses ?? [];
  if ((step !== undefined && base === result) || setsLiveFlags(op)) return undefined;
  const code = EXTENDING_LOADS[op.code.architecture](load, wanted, result);
  const unlessReturned = code ? soleUse(load, op) : undefined;
  if (!code || !unlessReturned) return undefined;
  return {
    at: op,
    related: [load],
    facts: { load: refOf(load), loaded, wanted, isNeedless: false },
    rewrite: { replaces: [op, load], code: [code] },
    unlessReturned,
  };
}

function extensionBy(load: Op, register: Register): Extension | undefined {
  if (load.effects?.operation !== "load" || load.effects.writes[0] !== register) return undefined;
  return load.effects.extension;
}

/** The one widening of the loaded bits that has the effect of both, if there is one. */
function combine(loaded: Extension, then: Extension): Extension | undefined {
  if (then.fromBits < loaded.fromBits) return undefined;
  if (then.fromBits === loaded.fromBits) return { fromBits: then.fromBits, signedTo: then.signedTo };
  if (!loaded.signedTo) return loaded;
  if (then.signedTo) return { fromBits: loaded.fromBits, signedTo: then.signedTo };
  return then.fromBits === 32 ? { fromBits: loaded.fromBits, signedTo: 32 } : undefined;
}

function isSame(a: Extension, b: Extension | undefined): boolean {
  return a.fromBits === b?.fromBits && a.signedTo === b.signedTo;
}
