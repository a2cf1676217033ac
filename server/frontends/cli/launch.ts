// The start of `asmheat`: runs the bundle of its commands. `top` and `annotate` have a smaller one.

import path from "node:path";
import v8 from "node:v8";
import { compileCached } from "./codeCache";

const bundle = ["top", "annotate"].includes(process.argv[2]) ? "viewing.js" : "commands.js";
const script = compileCached(path.join(__dirname, bundle));
// Once a flag is set, Node.js too must do without its code cache. These two load much of it.
void [process.stdout, process.stderr];
// Much of what a listing allocates lives on, so the first nursery of 1 MiB is too small. `tuning.ts` may stop it at 4.
v8.setFlagsFromString("--semi-space-growth-factor=4");
(script.runInThisContext() as (...context: unknown[]) => void)(require, __filename, __dirname);
