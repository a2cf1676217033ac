// What the tests of the real .NET and JVMs share.

import fs from "node:fs";
import path from "node:path";
import { ROOT, scratch } from "../support/files";
import { findTool, run } from "../support/tools";

/** A folder with the classes of the Java project. */
export function compiledClasses(project = path.join(ROOT, "test/fixtures/projects/java")) {
  const classes = scratch();
  const sources = fs.readdirSync(project, { recursive: true }).filter((name) => name.endsWith(".java"));
  run("javac", ["-g", "--release", "17", "-d", classes, ...sources], { cwd: project });
  return classes;
}

/** An environment in which `dotnet` is found, and sends nothing home. */
export function withDotNet() {
  const root = path.dirname(fs.realpathSync(findTool("dotnet")));
  return {
    ...process.env,
    PATH: `${root}:${process.env.PATH}`,
    DOTNET_ROOT: root,
    DOTNET_CLI_TELEMETRY_OPTOUT: "1",
  };
}
