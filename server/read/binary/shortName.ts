import { compactName } from "./compactName";
import { demangle } from "./demangle";
import { nameParts } from "./names";

/** Enough of a name to know it by: `vector::size`, without namespaces or template arguments. */
export function shortName(symbol: string): string {
  const name = demangle(symbol);
  if (!name.includes("::") && !name.includes("(")) return compactName(name);
  const short = nameParts(name)
    .slice(-2)
    .join(name.includes("::") ? "::" : ".");
  // The parts are spelled with no spaces, which `operator new` needs.
  return /\boperator \w/.test(name) ? short.replace(/\boperator(?=\w+(\[\])?$)/, "operator ") : short;
}
