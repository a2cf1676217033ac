// What is odd about V8's source lines, in a jitdump and in the objects that `perf inject --jit` makes of one.

/** V8 moves its lines by the size of the ELF header that `perf inject` puts before the code. perf does not undo that. */
export const V8_BIAS = 0x40;
/** Tells a script's name from freed memory, which starts with a pointer of at most six bytes before a zero. */
export const SCRIPT_NAME = /^[^\p{Cc}\ufffd]{7,}$|^\/?\w+\.[cm]?js$/u;

export function isV8Function(symbol: string | undefined): boolean {
  return symbol?.includes(":") === true && /^(JS|LazyCompile|Function|Script|Eval):(?!:)/.test(symbol);
}
