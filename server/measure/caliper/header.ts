// The caliper's header, for the user to copy into a project.

import { readFileSync } from "node:fs";

export function caliperHeader(): string {
  return readFileSync(require.resolve("./asmheat-caliper.h"), "utf8");
}
