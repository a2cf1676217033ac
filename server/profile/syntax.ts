// x86 code in AT&T syntax. The analysis reads Intel syntax only, so this is a second spelling, made just for showing.

import type { SYNTAXES } from "../api/constants";
import { advance } from "../base/address";
import { getOrCreate } from "../base/collections";
import { attSpellings } from "../isa/disassemble";
import type { Annotation } from "./annotation";

export type Syntax = (typeof SYNTAXES)[number];

const respelled = new WeakMap<Annotation, Promise<Annotation>>();
const inAtt = new WeakSet<Annotation>();

/** A copy whose instructions read in that syntax. Its analysis, if it has one, keeps the originals. */
export function spelledIn<T extends Annotation>(annotation: T, syntax: Syntax): Promise<T> {
  if (syntax === "intel" || annotation.architecture !== "x86-64") return Promise.resolve(annotation);
  return getOrCreate(respelled, annotation, () => respell(annotation)) as Promise<T>;
}

export function isAtt(annotation: Annotation): boolean {
  return inAtt.has(annotation);
}

async function respell(annotation: Annotation): Promise<Annotation> {
  const { binary, instructions } = annotation;
  const last = instructions.at(-1);
  if (!last) return annotation;
  const bytes = binary.bytesAt(instructions[0].address, advance(last.address, last.size));
  const spellings = await attSpellings(instructions, bytes);
  const copy = {
    ...annotation,
    instructions: instructions.map((instruction, index) => ({ ...instruction, ...spellings[index] })),
  };
  inAtt.add(copy);
  return copy;
}
