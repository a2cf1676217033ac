import { readFileSync } from "node:fs";
import * as glue from "gecko-profiler-demangle/index_bg.js";
import { lazy } from "../support/collections";

/** The library would also read a C function called `f` as the type `float`. */
const MANGLED = /^_[ZR]/;
/** The library prints a function's ABI tag as if it were the first parameter. */
const MISPLACED_ABI_TAG = /\((\[abi:\w+\]), (?:void(?=\)))?/;

/** The readable form of a C++ or Rust symbol. A suffix such as `@plt` is kept. */
export function demangle(symbol: string): string {
  if (!MANGLED.test(symbol)) return symbol;
  const [name] = symbol.split("@");
  const readable = demangler()(name);
  // What it cannot read comes back with its underscore dropped.
  if (name.endsWith(readable)) return symbol;
  return readable.replace(MISPLACED_ABI_TAG, "$1(") + symbol.slice(name.length);
}

// The package's own entry point needs a bundler that can import WebAssembly.
const demangler = lazy(() => {
  const code = readFileSync(require.resolve("gecko-profiler-demangle/index_bg.wasm"));
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(code), { "./index_bg.js": glue });
  glue.__wbg_set_wasm(exports);
  (exports.__wbindgen_start as () => void)();
  return glue.demangle_any;
});
