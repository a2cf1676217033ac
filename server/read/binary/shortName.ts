import { compactName } from "./compactName";
import { demangle } from "./demangle";
import { nameParts } from "./names";

/** Enough of a name to know it by: `vector::size`, without namespaces or template arguments. */
export function shortName(symbol: string): string {
  const name = demangle(symbol);
  return name.includes("::") || name.includes("(")
    ? nameParts(name)
        .slice(-2)
        .join(name.includes("::") ? "::" : ".")
    : compactName(name);
}
