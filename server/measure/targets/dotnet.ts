// The programs of a folder of C# projects.

import path from "node:path";
import type { Launch } from "../../api/measuring";
import { splitLines } from "../../base/text";
import { printedBy } from "../capture/tools";
import { isInside, textOf } from "../project";
import { buildFolderFor, type BuildRequest, reachableFrom, type Unit } from "./unit";

const PROGRAM = /<OutputType>\s*(Win)?Exe\s*<|Sdk="Microsoft\.NET\.Sdk\.(Web|Worker)"/i;
const REFERENCE = /<ProjectReference\s[^>]*Include="([^"]+)"/g;
const QUIET = { DOTNET_NOLOGO: "1", DOTNET_GENERATE_ASPNET_CERTIFICATE: "false" };

/** `files` are the project files. They are only read, so listing runs nothing. */
export function dotNetUnits(project: string, files: string[]): Unit[] {
  return files
    .filter((file) => PROGRAM.test(textOf(file) ?? ""))
    .map((file) => {
      const name = path.parse(file).name;
      return {
        ...{ name, fileName: name, project, system: "dotnet", kind: "program", args: [], cases: [] },
        qualifier: path.relative(project, path.dirname(file)) || ".",
        holds: (source) =>
          source.endsWith(".cs") &&
          reachableFrom(file, referencesOf).some((each) => isInside(path.dirname(each), source)),
        build: (request) => build(project, file, request),
      };
    });
}

function referencesOf(file: string): string[] {
  const references = [...(textOf(file) ?? "").matchAll(REFERENCE)];
  return references.map(([, relative]) => path.resolve(path.dirname(file), relative.replaceAll("\\", "/")));
}

/** Its outputs go to a folder of ours, and no build server outlives it. */
async function build(project: string, file: string, { onOutput, task }: BuildRequest): Promise<Launch> {
  const folder = path.dirname(file);
  const framework = /<TargetFrameworks>(?:[^<]*;)?\s*([\w.-]+)/.exec(textOf(file) ?? "")?.[1];
  const options = [
    ...[
      "--configuration",
      "Release",
      "--artifacts-path",
      await buildFolderFor(project, "dotnet"),
      "--disable-build-servers",
    ],
    ...(framework ? ["--framework", framework] : []),
  ];
  const words = ["dotnet", "build", file, ...options, "-target:Build", "-getProperty:TargetPath"];
  const printed = await printedBy(words, folder, task, { env: QUIET, onOutput, stream: "stdout" });
  return { program: "dotnet", args: splitLines(printed.trim()).slice(-1), cwd: folder, env: {} };
}
