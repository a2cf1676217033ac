/** The index of the last value that is at most `key` in an ascending list, or -1. */
export function lastIndexAtMost(sorted: ArrayLike<number>, key: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] <= key) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** A `Map` or a `WeakMap`. */
interface Keyed<K, V> {
  has(key: K): boolean;
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

export function getOrCreate<K, V>(map: Keyed<K, V>, key: K, create: (key: K) => V): V {
  const known = map.get(key);
  if (known !== undefined || map.has(key)) return known as V;
  const created = create(key);
  map.set(key, created);
  return created;
}

export function groupBy<K, V>(items: Iterable<V>, keyOf: (item: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const item of items) getOrCreate(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** The first item with the highest score. */
export function maxBy<T>(items: Iterable<T>, scoreOf: (item: T) => number): T | undefined {
  let best: T | undefined;
  let bestScore = -Infinity;
  for (const item of items) {
    const score = scoreOf(item);
    if (score > bestScore) [best, bestScore] = [item, score];
  }
  return best;
}

/** Defers a computation until its first use, and keeps the result. */
export function lazy<T>(compute: () => T): () => T {
  let result: { value: T } | undefined;
  return () => (result ??= { value: compute() }).value;
}

/** `numbered("x", 0, 2)` is x0, x1 and x2. */
export function numbered(prefix: string, first: number, last: number): string[] {
  return Array.from({ length: last - first + 1 }, (_, index) => `${prefix}${first + index}`);
}

export function sumBy<T>(items: Iterable<T>, valueOf: (item: T) => number): number {
  let total = 0;
  // Until the engine optimises it, an iterator makes an object for every step.
  const list = Array.isArray(items) ? (items as T[]) : [...items];
  for (let index = 0; index < list.length; index++) total += valueOf(list[index]);
  return total;
}

export function meanOf(values: number[]): number {
  return sumBy(values, Number) / values.length;
}

/** For a function of few distinct texts, such as mnemonics or the paths of sources. */
export function memoized<V>(compute: (key: string) => V): (key: string) => V {
  const known = new Map<string, V>();
  return (key) => getOrCreate(known, key, compute);
}
