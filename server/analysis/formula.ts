// A value as a sum of unknowns, each with a factor, and a constant.

interface Term {
  unknown: number;
  factor: number;
}

export interface Formula {
  /** By the number of the unknown. */
  terms: readonly Term[];
  /** The terms as text: equal for two formulas that differ by a constant. */
  origin: string;
  offset: number;
}

const NO_TERMS: readonly Term[] = [];

export function constantOf(offset: number): Formula {
  return { terms: NO_TERMS, origin: "", offset };
}

export function unknownOf(unknown: number): Formula {
  // Unoptimised code copies nested literals slowly.
  const term = { unknown, factor: 1 };
  const terms = [term];
  return { terms, origin: `${unknown}*1`, offset: 0 };
}

export function add(a: Formula, b: Formula, factor = 1): Formula {
  const offset = a.offset + b.offset * factor;
  if (b.terms.length === 0) return { terms: a.terms, origin: a.origin, offset };
  if (a.terms.length === 0 && factor === 1) return { terms: b.terms, origin: b.origin, offset };
  const factorIn = ({ terms }: Formula, wanted: number): number =>
    terms.find(({ unknown }) => unknown === wanted)?.factor ?? 0;
  const terms = a.terms
    .concat(b.terms.filter(({ unknown }) => factorIn(a, unknown) === 0))
    .map(({ unknown }) => ({ unknown, factor: factorIn(a, unknown) + factorIn(b, unknown) * factor }))
    .filter((term) => term.factor !== 0)
    .sort((first, second) => first.unknown - second.unknown);
  return { terms, origin: terms.map((term) => `${term.unknown}*${term.factor}`).join(" "), offset };
}

export function keyOf({ origin, offset }: Formula): string {
  return `${origin}+${offset}`;
}
