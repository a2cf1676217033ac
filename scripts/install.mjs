// Installs the locked dependencies unless they are already there, so that each npm script works in a fresh clone.

import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const versionOf = (name) => {
  const manifest = `node_modules/${name}/package.json`;
  return existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).version;
};

const { devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
if (Object.entries(devDependencies).some(([name, version]) => versionOf(name) !== version)) {
  // The flags undo what an outer `npm install --global` or `npm pack --dry-run` passes down.
  execSync(
    "npm ci --ignore-scripts --include=dev --global=false --dry-run=false --no-audit --no-fund --prefix .",
    {
      stdio: ["ignore", process.stderr, "inherit"],
    },
  );
}
