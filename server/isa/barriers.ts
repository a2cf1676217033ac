// What each memory barrier orders.

import type { Decoded } from "./instruction";

interface Barrier {
  /** Which earlier accesses it keeps ahead of later ones. A store barrier holds back only later stores. */
  orders: "all" | "loads" | "stores";
  /** The observers that it holds for, as a place in `DOMAINS`. */
  domain: number;
  /** It also waits for the accesses to complete. */
  completes: boolean;
}

/** They run from one core alone to the full system, which has no prefix. */
const DOMAINS = ["nsh", "ish", "osh", ""];
export const INNER_DOMAIN = DOMAINS.indexOf("ish");
export const SYSTEM_DOMAIN = DOMAINS.indexOf("");

const ARM_BARRIER = /^(dmb|dsb) (?:sy|(nsh|ish|osh|)(ld|st|))$/;
/** How compilers and Linux write a full fence for ordinary memory. */
const LOCKED_NO_OP = /^lock (or|add) \w+ ptr \[rsp( - \w+)?\], 0$/;

export function barrierOf({ effects, text }: Decoded): Barrier | undefined {
  if (effects?.operation !== "barrier" && effects?.operation !== "atomic") return undefined;
  if (text === "mfence") return { orders: "all", domain: SYSTEM_DOMAIN, completes: false };
  if (text === "sfence") return { orders: "stores", domain: SYSTEM_DOMAIN, completes: false };
  if (LOCKED_NO_OP.test(text)) return { orders: "all", domain: INNER_DOMAIN, completes: false };
  const match = ARM_BARRIER.exec(text);
  if (!match) return undefined;
  const [, mnemonic, domain = "", kind] = match;
  const orders = kind === "ld" ? "loads" : kind === "st" ? "stores" : "all";
  return { orders, domain: DOMAINS.indexOf(domain), completes: mnemonic === "dsb" };
}

/** Whether both are barriers, and the first does all that the second does. */
export function covers(strong: Decoded, weak: Decoded): boolean {
  const [a, b] = [barrierOf(strong), barrierOf(weak)];
  if (!a || !b) return false;
  return (
    (a.orders === "all" || a.orders === b.orders) && a.domain >= b.domain && (a.completes || !b.completes)
  );
}
