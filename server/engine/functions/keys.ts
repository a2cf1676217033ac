// Names a function by its symbol, and not by its address, so that an open listing can follow it into the next run.

import type { FunctionKey } from "../../api/profile";
import { UserError } from "../../base/errors";
import type { ProfiledFunction, ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { withoutCloneSuffix } from "../../read/binary/names";
import { shortName } from "../../read/binary/shortName";

/** `title` is short, but still tells a clone from its function. */
export function keyOf(
  profile: Profile,
  { module, code, label }: ProfiledFunction,
): FunctionKey & { title: string } {
  const symbol = code?.routine.symbols.at(0)?.name ?? label;
  const { path } = module.recorded;
  const name = withoutCloneSuffix(label);
  return {
    path,
    build: buildsAt(profile, path).indexOf(module),
    symbol,
    copy: code?.binary.routinesWithSymbol(symbol).indexOf(code.routine) ?? 0,
    title: shortName(name) + label.slice(name.length).replace(/ \[clone ([^\]]*)\]/g, "$1"),
  };
}

export function functionWithKey(
  profile: Profile,
  { path, build, symbol, copy }: FunctionKey,
): ProfiledFunction {
  const module = buildsAt(profile, path).at(build);
  const routine = module?.binary?.routinesWithSymbol(symbol).at(copy);
  if (module && routine) return module.functionOf(routine);
  throw new UserError(`This function is not in the ${profile.isRecorded ? "open profile" : "latest build"}.`);
}

/** A run that rebuilds its program maps several files at one path. */
function buildsAt(profile: Profile, path: string): ProfiledModule[] {
  return profile.modules.filter(({ recorded }) => recorded.path === path);
}
