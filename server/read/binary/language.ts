// Which language a function was written in.

import type { Language } from "../../api/language";
import type { CodeImage } from "./image";
import type { Routine } from "./symbols";

/** Rust's v0 names, and its legacy ones, which end in a hash. */
const RUST_SYMBOL = /^_R|^_ZN.*17h[0-9a-f]{16}E/;
const ASSEMBLY_FILE = /\.(s|asm)$/i;
/** In a Go program, these came through cgo. */
const C_FILE = /\.(c|cc|cpp|cxx)$/;

export function languageOf(binary: CodeImage, routine: Routine): Language {
  if (routine.managed) return routine.managed.language;
  const file = binary.framesAt(routine.start).at(-1)?.file ?? "";
  if (ASSEMBLY_FILE.test(file)) return "assembly";
  if (file.endsWith(".rs") || RUST_SYMBOL.test(routine.symbols.at(0)?.name ?? "")) return "rust";
  return binary.isGo && !C_FILE.test(file) ? "go" : "c";
}
