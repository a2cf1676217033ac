// The bundler writes a constant into the hot loops that use it only if it is a literal, in a file with no imports.

export const TWO_TO_32 = 0x1_0000_0000;

/** Signed, for the reason given in `address.ts`. */
export function int64At(view: DataView, offset: number): number {
  return int64Of(view.getUint32(offset, true), view.getInt32(offset + 4, true));
}

/** A small value stays an integer, which the engine need not box. */
export function int64Of(low: number, high: number): number {
  return high === 0 ? low : low + high * TWO_TO_32;
}
