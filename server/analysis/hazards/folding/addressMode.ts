// An extension, a shift or an add that the load or store could do itself.

import type { Access, Register } from "../../../isa/effects";
import { type Address, ADDRESS_FORMS, type AddressTerm, withAddress } from "../../../isa/rewrite/addresses";
import type { Op } from "../../code";
import { refOf } from "../../ref";
import { constantIn } from "../../values/constants";
import { mayWrite } from "../../values/defUse";
import { nearbyProducer, opsWithin, soleUse, wouldRead } from "../neighbours";
import { BUSY_CORE, type Hazard, type Rule } from "../rule";
import { writeBackHazard } from "./writeBack";

/** An address can take in an extension, a shift and an add. */
const MOST_FOLDED = 3;

/** The address of an access, in terms of what the folded instructions read. */
interface Folding {
  address: Address<Op>;
  folded: { producer: Op; consumer: Op }[];
}

export const addressMode: Rule<"address-mode"> = {
  id: "address-mode",
  family: "instruction",
  place: 1,
  firesOn: "An extension, shift, add or pointer step that the load or store could do",
  quietOn: "Other users of the result; a scale or offset with no encoding",
  bearsOn: BUSY_CORE,
  find: ({ ops }) =>
    ops.flatMap((op) => {
      const [access, another] = op.effects?.accesses ?? [];
      if (!access || another || access.isOrdered || access.step !== undefined || op.transfer) return [];
      return foldingHazard(op, access) ?? writeBackHazard(op, access) ?? [];
    }),
};

function foldingHazard(op: Op, access: Access): Hazard<"address-mode"> | undefined {
  const forms = ADDRESS_FORMS[op.code.architecture];
  const address = forms.addressOf(op, access);
  if (!address) return undefined;
  const foldings = widen({ address, folded: [] }).sort((a, b) => b.folded.length - a.folded.length);
  for (const folding of foldings) {
    const code = forms.spell(op, access, folding.address);
    const unlessReturned = code && keepsInputs(op, folding) ? freedBy(op, folding) : undefined;
    if (code && unlessReturned) return hazardOf(op, folding, code, unlessReturned);
  }
  return undefined;
}

/** Every way to fold more instructions in, legal or not. */
function widen(folding: Folding): Folding[] {
  if (folding.folded.length === MOST_FOLDED) return [];
  return folding.address.terms.flatMap((term) => {
    const wider = substitute(folding, term);
    return wider ? [wider, ...widen(wider)] : [];
  });
}

function substitute({ address, folded }: Folding, term: AddressTerm<Op>): Folding | undefined {
  const { register, reader, factor, extension } = term;
  const others = address.terms.filter((other) => other !== term);
  if (extension || others.some((other) => other.register === register && other.reader === reader))
    return undefined;
  const producer = nearbyProducer(reader, register);
  const value = producer && ADDRESS_FORMS[reader.code.architecture].resultOf(producer);
  if (!value) return undefined;
  const scaled = value.terms.map((inner) => ({ ...inner, factor: inner.factor * factor }));
  return {
    address: {
      terms: address.terms.flatMap((other) => (other === term ? scaled : other)),
      offset: address.offset + value.offset * factor,
    },
    folded: [...folded, { producer, consumer: reader }],
  };
}

/** The access must find each register as the instruction that read it did. */
function keepsInputs(op: Op, { address, folded }: Folding): boolean {
  const stays = (other: Op): boolean => !folded.some(({ producer }) => producer === other);
  return address.terms.every(({ register, reader }) =>
    opsWithin(reader, op).every((other) => !stays(other) || !mayWrite(other, register)),
  );
}

function freedBy(op: Op, { folded }: Folding): Register[] | undefined {
  const withoutAddress = withAddress(op, `[${op.code.set.stackPointer}]`);
  const unlessReturned = new Set<Register>();
  for (const { producer, consumer } of folded) {
    const isData = consumer === op && wouldRead(op, withoutAddress, producer.effects?.writes[0] ?? "");
    const freed = isData ? undefined : soleUse(producer, consumer);
    if (!freed) return undefined;
    for (const register of freed) unlessReturned.add(register);
  }
  return [...unlessReturned];
}

function hazardOf(
  op: Op,
  { address, folded }: Folding,
  code: string,
  unlessReturned: Register[],
): Hazard<"address-mode"> {
  const producers = folded.map(({ producer }) => producer).sort((a, b) => a.index - b.index);
  const isGlobal = address.terms.every(({ reader, register }) => constantIn(reader, register));
  return {
    at: op,
    related: producers,
    facts: { kind: "arithmetic", folded: producers.map(refOf), isGlobal },
    rewrite: { replaces: [...producers, op], code: [code] },
    unlessReturned,
  };
}
