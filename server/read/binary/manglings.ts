// The scopes and name in symbols that are shown as they are, because the demangler does not read them.

import { pathInD } from "./manglingOfD";

/** gfortran's `__solver_MOD_relax`, Intel's `solver_mp_relax_`, and flang's `_QMsolverPrelax`. */
const FORTRAN_IN_MODULE = /^__([a-z][a-z\d_.]*)_MOD_([a-z]\w*)$|^([a-z][a-z\d_]*)_mp_([a-z][a-z\d_]*)_$/;
const FLANG = /^_Q((?:[MSF][a-z\d_]*)*P[a-z\d_]+)$/;
const FORTRAN_EXTERNAL = /^([a-z][a-z\d_]*)_$/;
/** GNAT's `solver__relax`, with a number for an overload, and `_ada_main`. */
const ADA = /^(?:_ada_)?([a-z][a-z\d_]*?)(?:X[bn]*)?(?:__\d+)?$/;
/** `camlSolver__relax_123`. OCaml 5 has a dot or a dollar between the names. */
const OCAML = /^caml([A-Z][\w.$]*?)_\d+$/;
/** The vector function ABI: a variant for an instruction set and a number of lanes. */
const VECTOR_VARIANT = /^_ZGV[a-z][MN](?:\d+|x)[a-zA-Z\d]*_(.+)/;
/** After a Swift identifier, these make it a class, struct, enum, protocol or extension. */
const SWIFT_CONTEXTS = "CVOPE";
/** In a C++ symbol: what holds digits that are no length, then a length, an operator or any other letter. */
const ITANIUM_TOKEN =
  /L[a-z]n?[\da-f]*E|[ST][\dA-Z]*_|(?:A|Dv|DF|fp|fL\d+p|TL\d+_)\d*_|[CD]\d|\d+(?=E[^a-z_])|(\d+)|[DST][a-z]|./y;
const ITANIUM_OPENING = /^([INXLJFZ]|Dt)$/;

/** Undefined unless the symbol is certain to be mangled. */
export function pathInMangled(symbol: string): string[] | undefined {
  const scalar = VECTOR_VARIANT.exec(symbol)?.[1];
  if (scalar) return (scalar.startsWith("_ZGV") ? undefined : pathInMangled(scalar)) ?? [scalar];
  if (symbol.startsWith("_Z")) return pathInItanium(symbol);
  if (/^_D\d/.test(symbol)) return pathInD(symbol);
  if (symbol.startsWith("$s")) return pathInSwift(symbol);
  return OCAML.exec(symbol)?.[1].split(/__|[.$]/) ?? pathInFortran(symbol);
}

/** Fortran and Ada ignore case, and their symbols are in lower case. Many could as well be the names of C functions. */
export function caselessPath(symbol: string, language: "fortran" | "ada"): string[] | undefined {
  if (language === "ada") return ADA.exec(symbol)?.[1].split("__");
  return pathInFortran(symbol) ?? FORTRAN_EXTERNAL.exec(symbol)?.slice(1);
}

function pathInFortran(symbol: string): string[] | undefined {
  return (
    FORTRAN_IN_MODULE.exec(symbol)?.slice(1).filter(Boolean) ??
    FLANG.exec(symbol)?.[1].split(/[A-Z]/).filter(Boolean)
  );
}

/** For what is newer than the demangler: modules, concepts and explicit object parameters. */
function pathInItanium(symbol: string): string[] | undefined {
  const [start, isQualified] = /^_ZZ*L?(N[rVKROH]*)?/.exec(symbol) ?? [""];
  const path: string[] = [];
  for (let at = start.length, depth = 0, last = ""; at < symbol.length;) {
    ITANIUM_TOKEN.lastIndex = at;
    const [token, length = 0] = ITANIUM_TOKEN.exec(symbol) ?? [" "];
    at += token.length + Number(length);
    if (at > symbol.length) return undefined;
    if (depth === 0 && token === "E") return path;
    // Only a function's own template arguments have constraints, and those are hard to step over.
    if (depth === 1 && /^(Q|Tk)$/.test(token)) return path;
    // A module's name and an ABI tag are no scopes.
    if (depth === 0 && Number(length) > 0 && !/^[WPB]$/.test(last))
      path.push(symbol.slice(at - Number(length), at));
    if (!isQualified && path.length > 0) return path;
    if (depth === 0 && /^[a-z]$/.test(token)) return [...path, "operator"];
    if (depth === 0 && /^[CD]\d$/.test(token)) path.push(`${token[0] === "D" ? "~" : ""}${path.at(-1)}`);
    if (token === "E") depth--;
    else if (ITANIUM_OPENING.test(token) && (depth > 0 || token === "I")) depth++;
    last = token;
  }
  return undefined;
}

/** The module, the types, and then the function. A name that reuses earlier words is left to the debug info. */
function pathInSwift(symbol: string): string[] | undefined {
  const path: string[] = [];
  for (let at = "$s".length; ;) {
    const length = /^[1-9]\d*/.exec(symbol.slice(at, at + 4))?.[0];
    if (!length) return undefined;
    at += length.length + Number(length);
    if (path.push(symbol.slice(at - Number(length), at)) === 1) continue;
    if (!SWIFT_CONTEXTS.includes(symbol[at])) return path;
    at++;
  }
}
