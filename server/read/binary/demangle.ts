import { readFileSync } from "node:fs";
import vm from "node:vm";
import * as glue from "gecko-profiler-demangle/index_bg.js";
import { lazy } from "../../base/collections";

/** The library would also read a C function called `f` as the type `float`. */
const MANGLED = /^_[ZR]/;
const ABI_TAG = /B([1-9]\d?)(?=[a-z])/g;
const MAX_IDENTIFIER_LENGTH = 256;
const FOLDED_ABI_TAG = /\$abi\$(\w+)\$/g;
const COROUTINE_FRAME = /(\.[Ff]rame)E?(\.(?:actor|destroy)\b.*)/;
/** How the library spells `operator""_km`. */
const MISREAD_LITERAL = /\boperator(\w+)::operator ""/;
/** The function's own name ends within this many closing letters. */
const MAX_NAME_ENDS = 32;

/** A reference to an earlier part of the name, in C++ or in Rust. Each can double the result. */
const BACK_REFERENCE = /[ST][0-9A-Z]{0,3}_|B[0-9a-zA-Z]{0,3}_/g;
/** A name that cannot grow past this is read with no timer, which is much quicker. */
const HARMLESS_GROWTH = 2 ** 20;
const MAX_READABLE_LENGTH = 2 ** 16;
/** Real names take microseconds. */
const TIMEOUT_MS = 250;
/** After so many names that blow up, others that might are left as they are. */
const MAX_BLOWUPS = 8;

const blownUp = new Set<string>();

/** The readable form of a C++ or Rust symbol. A suffix such as `@plt` is kept. */
export function demangle(symbol: string): string {
  if (!MANGLED.test(symbol)) return symbol;
  const [name] = symbol.split("@");
  const folded = foldAbiTags(asCloneOfCoroutine(name));
  const readable = read(folded) ?? (folded === name ? undefined : read(name)) ?? readNameOnly(folded);
  if (readable === undefined) return symbol;
  const mended = readable.replace(FOLDED_ABI_TAG, "[abi:$1]").replace(MISREAD_LITERAL, 'operator""$1');
  return mended + symbol.slice(name.length);
}

/** gcc gives the body of a coroutine its frame as a parameter, and names that type after the coroutine's own symbol. */
function asCloneOfCoroutine(name: string): string {
  const frame = COROUTINE_FRAME.exec(name);
  const type = frame && identifierEnding(name.slice(0, frame.index + frame[1].length));
  return type?.startsWith("_Z") && frame ? type.slice(0, -frame[1].length) + frame[2] : name;
}

/** The library takes a function's ABI tag for a parameter, and then names the wrong types. As part of the identifier it does no harm. */
function foldAbiTags(name: string): string {
  if (!name.startsWith("_Z")) return name;
  let [folded, from] = ["", 0];
  for (const { 0: mark, 1: length, index } of name.matchAll(ABI_TAG)) {
    const identifier = identifierEnding(name.slice(from, index));
    if (!identifier) continue;
    const end = index + mark.length + Number(length);
    const tagged = `${identifier}$abi$${name.slice(index + mark.length, end)}$`;
    folded += `${name.slice(from, index - `${identifier.length}${identifier}`.length)}${tagged.length}${tagged}`;
    from = end;
  }
  return folded + name.slice(from);
}

/** An identifier is written after its length. */
function identifierEnding(text: string): string | undefined {
  for (let length = 1; length < Math.min(text.length, MAX_IDENTIFIER_LENGTH); length++)
    if (text.endsWith(String(length), text.length - length)) return text.slice(-length);
  return undefined;
}

/** For a signature that the library cannot read, such as one with gcc's spelling of `enable_if`. */
function readNameOnly(name: string): string | undefined {
  if (!name.startsWith("_Z") || blownUp.has(name)) return undefined;
  for (const { index } of [...name.matchAll(/E/g)].slice(0, MAX_NAME_ENDS)) {
    const readable = read(name.slice(0, index + 1));
    if (readable !== undefined) return /\)( const)?$/.test(readable) ? undefined : `${readable}(…)`;
  }
  return undefined;
}

function read(name: string): string | undefined {
  const readable = demangleSafely(name);
  // What it cannot read comes back with its underscore dropped.
  return readable === undefined || readable === name.slice(1) ? undefined : readable;
}

function demangleSafely(name: string): string | undefined {
  const isRisky = name.length * 2 ** (name.match(BACK_REFERENCE)?.length ?? 0) > HARMLESS_GROWTH;
  if (blownUp.has(name) || (isRisky && blownUp.size >= MAX_BLOWUPS)) return undefined;
  const run = (): string => glue.demangle_any(name);
  instance ??= instantiate();
  try {
    const readable = isRisky ? withTimeout(run) : run();
    if (readable.length <= MAX_READABLE_LENGTH) return readable;
  } catch {
    // A timeout or a trap leaves the instance in no fit state. Growing its memory makes the glue drop its views of it.
    (instance.memory as { grow: (pages: number) => void }).grow(0);
    instance = undefined;
  }
  blownUp.add(name);
  return undefined;
}

const sandbox = lazy(() => ({ context: vm.createContext({}), script: new vm.Script("run()") }));

/** Only a script's timeout can interrupt WebAssembly. */
function withTimeout(run: () => string): string {
  const { context, script } = sandbox();
  context.run = run;
  return script.runInContext(context, { timeout: TIMEOUT_MS }) as string;
}

// The package's own entry point needs a bundler that can import WebAssembly.
const compiled = lazy(
  () => new WebAssembly.Module(readFileSync(require.resolve("gecko-profiler-demangle/index_bg.wasm"))),
);
let instance: Record<string, unknown> | undefined;

function instantiate(): Record<string, unknown> {
  const { exports } = new WebAssembly.Instance(compiled(), { "./index_bg.js": glue });
  glue.__wbg_set_wasm(exports);
  (exports.__wbindgen_start as () => void)();
  return exports;
}
