// Makes `npm install --global <git URL>` work. To build a git dependency, npm runs itself in a temporary
// clone, and that inner npm inherits --global: it links the clone where the package is about to go. The outer
// npm would then unpack through the link, and delete it all with the clone. So the link becomes a folder.

import fs from "node:fs";
import path from "node:path";

const {
  _PACOTE_NO_PREPARE_: isInGitBuild,
  npm_config_global_prefix: prefix,
  npm_package_name: name,
} = process.env;

if (isInGitBuild && prefix) {
  const home = path.join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", name);
  const isLink = fs.lstatSync(home, { throwIfNoEntry: false })?.isSymbolicLink();
  if (isLink && fs.existsSync(home) && fs.realpathSync(home) === fs.realpathSync(".")) {
    fs.unlinkSync(home);
    fs.mkdirSync(home);
  }
}
