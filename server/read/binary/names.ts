// Compares function names as people type them with names as compilers emit them.
//
// A function of the source can become several symbols. Its *clones* are the copies and pieces that the optimiser makes,
// such as `f.constprop.0` and `f.cold`. Its *nested* code has no name of its own: closures, lambdas, and the body of a
// Rust `async fn`, such as `f::{{closure}}`. All of them answer to `f`.

import { NESTED_IN_METHOD, TIER_SUFFIX } from "./managedNames";
import { pathInMangled } from "./manglings";

const NUMBERED_CLONES = "part|isra|constprop|lto_priv|llvm|_omp_fn|_omp_cpyfn|_loopfn|specialized|simdclone";
const CPU_VERSIONS = String.raw`default|arch_\w+|avx(2|512\w+)?|s?sse[2-4](_\d|\.\d)?|_M\w+`;
/** What compilers append to a function's clones. Zig numbers the instances of a generic function. */
const CLONE_SUFFIX = new RegExp(
  String.raw`(${TIER_SUFFIX}| \[clone [^\]]*\]|\.(cold|abi0|localalias|argprom|argelim|omp_outlined\w*|${CPU_VERSIONS})(\.\d+)?` +
    String.raw`|\.(${NUMBERED_CLONES}|__uniq|__part)\.\d+|__anon_\d+)+$`,
);
/** A nested function, a static one that met a namesake at link time, or one of a Go package's `init` functions. */
const RENUMBERED = /^([\w$]+|.*\.init)\.\d+$/;
const SYMBOL_VERSION = /@@?(?!plt$)[\w.]+$/;
/** A C++ thunk, which adjusts `this` and goes on to the function. */
const THUNK = /^\{virtual override thunk\(\{[^}]*\}, (.*)\)\}$/;
const OPERATOR = /\boperator\s*(\(\)|\[\]|""\s*\w+|[^\w\s(.:]+|\s[^(]+)/g;
const BRACKETED = /<[^<>]*>|\[[^[\]]*\]|\([^()]*\)/g;
/** Deeper than any real template; bounds the work on a hostile name. */
const MAX_NESTING = 64;
/** The function's own name in V8's `JS:*sum /app/a.js:3:13` and in CPython's `py::sum:/app/a.py`. */
const BARE_NAME = /^(?:[A-Za-z]+:[~^+*]'?([^\s:]+) |py::([^:]+):)/;
/** Where the name of nested code starts: in Rust, in C++ by gcc and by clang, and in Go. */
const NESTED_IN_NATIVE_CODE =
  /::\{\{?(?:closure|async_|coroutine)|::\{lambda\(|::\$_\d+::|(?<=\..+)\.(?:func|gowrap|deferwrap)\d+(?=$|[.-])|-(?:range\d+|fm)(?=$|[.-])/;
const NESTED = new RegExp(`${NESTED_IN_NATIVE_CODE.source}|${NESTED_IN_METHOD}`, "g");
/** Inline namespaces and the major versions of Go modules, which their users leave out. */
const UNWRITTEN_SCOPE = /^(__\w+|_?[vV]\d\w*|\w+_v\d\w*|lts_\d+|abi\w*)$/;
/** `<Type as Trait>`, `<Type>`, `<impl Type>` and `<impl Trait for Type>`, once they are free of arguments. */
const RUST_IMPL =
  /<(?:impl (?:(\S*) for )?)?(?:&|\*const |\*|mut |dyn )*([^\s>]*)(?:[^>]*? as ([^>]*))?[^>]*>/;

/** Undefined unless a JIT compiler made the name. */
export function bareNameOf(name: string): string | undefined {
  return BARE_NAME.exec(name)?.slice(1).find(Boolean);
}

/** The name without its compiler suffix: `f.constprop.0` and `f.cold` both give `f`. */
export function withoutCloneSuffix(name: string): string {
  return name.replace(CLONE_SUFFIX, "").replace(RENUMBERED, "$1");
}

/** The name of the function that this one is a clone of, or is nested in. Otherwise, its own. */
export function ownerOf(name: string): string {
  const plain = plainName(name);
  return plain.slice(0, nestingsIn(plain).at(0));
}

export function isNested(name: string): boolean {
  return nestingsIn(plainName(name)).length > 0;
}

/** The same for all the instances of a generic function, and for their parts. Overloads differ. */
export function sourceFunctionOf(name: string): string {
  const owner = ownerOf(name);
  const parameters = /^[^<]*?[^.:<]\((?!.*\)\.)(.*)/.exec(owner)?.[1];
  return JSON.stringify([pathsOf(owner), parameters]);
}

/**
 * The scopes and name of a function, without parameters or generic arguments.
 * `ns::Vec<int>::push(int)` gives ns, Vec, push. `main.(*Tree).Walk` gives main, Tree, Walk.
 */
export function nameParts(name: string): string[] {
  return pathsOf(plainName(name))[0];
}

/** Whether `short`, such as `push` or `Vec::push`, is a way to write `name`, or the function that it is nested in. */
export function isShortNameFor(short: string[], name: string): boolean {
  if (!mayEndIn(short, name)) return false;
  const plain = plainName(name);
  return [plain.length, ...nestingsIn(plain)].some((end) => fits(short, plain.slice(0, end)));
}

/** As `isShortNameFor`, but nested code does not answer to the name of the function around it. */
export function isOwnNameFor(short: string[], name: string): boolean {
  return mayEndIn(short, name) && fits(short, plainName(name));
}

/** For a Go function called `cold`, which reads like a piece of its package. */
export function isGoNameFor(short: string[], name: string): boolean {
  return mayEndIn(short, name) && !name.endsWith(".abi0") && fits(short, name);
}

/** Whether `path` ends in `short`, but for scopes that nobody writes. */
export function endsInPath(path: string[], short: string[]): boolean {
  let left = short.length;
  for (let at = path.length - 1; at >= 0 && left > 0; at--) {
    if (path[at] === short[left - 1]) left--;
    else if (left === short.length || !UNWRITTEN_SCOPE.test(path[at])) return false;
  }
  return left === 0 && short.length > 0;
}

/** Most names fail this cheap test. */
function mayEndIn(short: string[], name: string): boolean {
  const last = short.at(-1);
  if (last === undefined) return false;
  return name.includes(last.startsWith("operator") ? "operator" : last) || /^(_[DZ]|\$s)/.test(name);
}

function fits(short: string[], name: string): boolean {
  return pathsOf(name).some((path) => endsInPath(path, short));
}

function plainName(name: string): string {
  return withoutCloneSuffix(name.replace(SYMBOL_VERSION, "")).replace(THUNK, "$1");
}

/** Where each level of nested code starts. A closure among generic arguments is not this function's. */
function nestingsIn(name: string): number[] {
  const starts = [...name.matchAll(NESTED)].slice(0, MAX_NESTING).map(({ index }) => index);
  return starts.filter((start) => !/[<[(]/.test(withoutBrackets(name.slice(0, start).replace(OPERATOR, ""))));
}

/** A Rust method has two: through its type, and through its trait. */
function pathsOf(name: string): string[][] {
  const mangled = pathInMangled(name);
  if (mangled) return [mangled];
  const operators: string[] = [];
  const text = name
    .replace(OPERATOR, (operator) => `operator#${operators.push(spellOperator(operator)) - 1}`)
    .replace(/(^|\.)\(\*([\p{L}\w]+)(\[.*\])?\)\./u, "$1$2.") // A Go pointer receiver.
    .replaceAll("%2e", ".") // A dot in the last part of a Go import path.
    .replace(/^crate::|\br#|->/g, "");
  return withImplSpelledOut(text).map((path) =>
    withoutBrackets(path)
      .split(/::|[./]/)
      .map((part) => part.trim().split(" ")[0])
      .filter(Boolean)
      .map((part) =>
        part.replace(/^operator#(\d+)$/, (_, index: string) => operators[Number(index)] ?? part),
      ),
  );
}

/** A conversion goes by the last name of its type, as its author wrote `std::string` for `std::__cxx11::basic_string<…>`. */
function spellOperator(operator: string): string {
  const isConversion = /^operator\s+(?!new\b|delete\b)\w/.test(operator);
  const spelled = isConversion
    ? withoutBrackets(operator).replace(/\w+::|\bbasic_|\bconst\b/g, "")
    : operator;
  return spelled.replace(/\s/g, "");
}

/** Rust puts a method's type and trait in angle brackets, where other languages have only generic arguments. */
function withImplSpelledOut(name: string): string[] {
  const start = name.startsWith("<") ? 0 : /^[^<]*::(?=<impl )/.exec(name)?.[0].length;
  if (start === undefined) return [name];
  const rest = `<${withoutBrackets(name.slice(start + 1))}`;
  const [block, implemented, type, asTrait] = RUST_IMPL.exec(rest) ?? [];
  if (block === undefined) return [name];
  const trait = (implemented as string | undefined) ?? asTrait;
  const owners = trait === undefined ? [type] : [type, trait];
  // A legacy symbol starts with the module that holds the `impl`.
  return [...owners, ...(start > 0 ? [name.slice(0, start)] : [])].map(
    (owner) => owner + rest.slice(block.length),
  );
}

function withoutBrackets(name: string): string {
  let text = name;
  for (let depth = 0, previous = ""; text !== previous && depth < MAX_NESTING; depth++) {
    [previous, text] = [text, text.replace(BRACKETED, "")];
  }
  return text;
}
