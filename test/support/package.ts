import path from "node:path";
import manifest from "../../package.json";
import { ROOT, scratch } from "./files";
import { run } from "./tools";

let vsix: string | undefined;

/** Packages dist/ as it was last built, once. */
export function packagedExtension() {
  if (vsix) return vsix;
  const file = path.join(scratch(), "asmheat.vsix");
  const [, flags] = / vsce (.*) --out /.exec(manifest.scripts.package);
  run(path.join(ROOT, "node_modules/.bin/vsce"), [...flags.split(" "), "--out", file], { cwd: ROOT });
  return (vsix = file);
}
