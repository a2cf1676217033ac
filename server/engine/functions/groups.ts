// A profile's cost by module, or by the function that the source has: inlined code counts for itself, and not for its host.

import type { ProfileEvent } from "../../api/event";
import type { Grouping, Groups } from "../../api/profile";
import { groupBy } from "../../base/collections";
import { Cost, hottestFirst } from "../../model/cost";
import type { ProfiledFunction } from "../../profile/module";
import { compactName } from "../../read/binary/compactName";
import type { OpenProfile } from "../open/openProfile";

/** Some of one compiled function's samples. */
interface Part {
  host: ProfiledFunction;
  cost: Cost;
  /** That of the innermost frame, or else the host's own. */
  symbol: string | null;
  isInlined: boolean;
}

export function groupsOf(open: OpenProfile, event: ProfileEvent, by: Grouping, limit = Infinity): Groups {
  const { profile, handles } = open;
  const sumOf = (parts: Part[]): Cost => Cost.sum(profile.eventCount, parts);
  const sampled = profile.functions(event).filter(({ cost }) => cost.sampleCount > 0);
  const groups = [...groupBy(sampled, ({ module }) => module).values()].flatMap((functions) =>
    by === "module" ? [functions.map((host) => ({ ...wholeOf(host), symbol: null }))] : bySymbol(functions),
  );
  const ranked = hottestFirst(
    groups.map((parts) => ({ parts, cost: sumOf(parts) })),
    event.index,
  );
  const rows = ranked.slice(0, limit).map(({ parts, cost }) => {
    const [{ host, symbol }] = parts;
    const name = symbol === null ? null : handles.demangled(symbol);
    const inlined = groupBy(
      parts.filter(({ isInlined }) => isInlined),
      (part) => part.host,
    );
    const hosts = [...inlined].map(([each, own]) => ({ host: each, cost: sumOf(own) }));
    return {
      module: { name: host.module.name, path: host.module.recorded.path },
      name,
      title: name === null ? host.title : compactName(name),
      symbol,
      counts: cost.counts(),
      inlinedInto: hottestFirst(hosts, event.index).map((each) => handles.costIn(each)),
    };
  });
  return { by, rows, rest: ranked.length - rows.length };
}

/** A function with no name stays apart from the others of its module. */
function bySymbol(functions: ProfiledFunction[]): Part[][] {
  return [...groupBy(functions.flatMap(partsOf), ({ symbol, host }) => symbol ?? host).values()];
}

function partsOf(host: ProfiledFunction): Part[] {
  const { binary } = host.module;
  if (!host.routine || !binary?.hasDebugInfo) return [wholeOf(host)];
  const whole = wholeOf(host);
  return host.sites.map(({ address, cost }) => {
    const frames = binary.framesAt(address);
    return { host, cost, symbol: frames.at(0)?.symbol || whole.symbol, isInlined: frames.length > 1 };
  });
}

function wholeOf(host: ProfiledFunction): Part {
  return { host, cost: host.cost, symbol: host.routine?.symbols.at(0)?.name ?? null, isInlined: false };
}
