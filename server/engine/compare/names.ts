// The name by which a function is known across builds, compilers and architectures.

import { baseName } from "../../base/text";
import { bareNameOf, withoutCloneSuffix } from "../../read/binary/names";

/** Rust's legacy mangling ends in a hash, and its newer one puts one after each crate. Both change with a rebuild. */
const RUST_HASH = /::h[0-9a-f]{16}\b|(?<=\w)\[[0-9a-f]{5,16}\](?=::)/g;
const SYMBOL_VERSION = /@@?[A-Z][\w.]*$/;
/** glibc picks one of these for the CPU, such as `__memset_avx2_unaligned_erms` or `__memset_zva64`. */
const LIBC_VARIANT =
  /^__((?:w?mem|rawmem|str|stp|wcs)[a-z]+)_(?:s?sse|avx|evex|erms|generic|sve|asimd|simd|a64fx|mops|thunderx|falkor|kunpeng|emag|nosimd|zva|neon)\w*$/;
/** Where V8 or CPython says that a function is. */
const SCRIPT_PLACE = /[ :]([^ :]+)(?::\d+)*$/;

/** `label` is demangled. */
export function stableName(label: string): string {
  const bare = bareNameOf(label);
  if (bare) return `${bare} ${baseName(SCRIPT_PLACE.exec(label)?.[1] ?? "")}`.trimEnd();
  // On x86-64, memcpy is memmove.
  const variant = LIBC_VARIANT.exec(label)?.[1].replace("memmove", "memcpy");
  return variant ?? withoutCloneSuffix(label.replace(SYMBOL_VERSION, "")).replace(RUST_HASH, "");
}

/** A library's name without its version: `libc.so.6` and `libc-2.31.so` both give `libc`. */
export function moduleStem(name: string): string {
  return name.replace(/(-[\d.]+)?\.so(\.\d+)*$/, "").replace(/^(perf|jit)-\d+\.(map|dump)$/, "JIT code");
}
