// The classes with a main method in a folder of Java sources. javac finds the other sources that each needs.

import fs from "node:fs";
import path from "node:path";
import type { Launch } from "../../api/measuring";
import { removeFolder } from "../../base/partialFolder";
import { printedBy } from "../capture/tools";
import { isInside, nearestWith, textOf } from "../project";
import { buildFolderFor, type BuildRequest, type Unit } from "./unit";

const MAIN = /^[^/*\n]*\bvoid\s+main\s*\(/m;
const PACKAGE = /^\s*package\s+([\p{L}\d_.]+)\s*;/mu;
/** In the plain C locale, a JVM cannot open a file with an accent in its path. */
const UTF_8 = { LC_ALL: "C.UTF-8" };
const POM = "pom.xml";

export function javaUnits(project: string, files: string[]): Unit[] {
  return files.flatMap((file): Unit[] => {
    const text = textOf(file) ?? "";
    if (!MAIN.test(text)) return [];
    const name = path.parse(file).name;
    const packageParts = PACKAGE.exec(text)?.[1].split(".") ?? [];
    const root = path.resolve(path.dirname(file), ...packageParts.map(() => ".."));
    // Tests and benchmarks use the main sources beside them.
    const roots = [...new Set([root, root.replace(/\/src\/\w+\/java$/, "/src/main/java")])];
    return [
      {
        ...{ name, fileName: name, project, system: "java", kind: "program", args: [], cases: [] },
        qualifier: path.relative(project, path.dirname(file)) || ".",
        holds: (source) => source.endsWith(".java") && roots.some((each) => isInside(each, source)),
        build: (request) => build(project, file, [...packageParts, name].join("."), roots, request),
      },
    ];
  });
}

async function build(
  project: string,
  file: string,
  mainClass: string,
  roots: string[],
  request: BuildRequest,
): Promise<Launch> {
  const folder = await buildFolderFor(project, "java", file);
  const classes = path.join(folder, "classes");
  // javac would prefer a class of the last build to a source with an older date.
  await removeFolder(classes);
  fs.mkdirSync(classes);
  const resources = roots
    .map((root) => root.replace(/\/java$/, "/resources"))
    .filter((each) => !roots.includes(each) && fs.existsSync(each));
  const classPath = [classes, ...resources, ...(await librariesOf(project, file, folder, request))].join(
    path.delimiter,
  );
  const words = [
    toolOf("javac"),
    "-g",
    "-encoding",
    "UTF-8",
    "-d",
    classes,
    "-cp",
    classPath,
    "-sourcepath",
    roots.join(path.delimiter),
    file,
  ];
  await printedBy(words, project, request.task, { env: UTF_8, onOutput: request.onOutput });
  return { program: toolOf("java"), args: ["-cp", classPath, mainClass], cwd: project, env: {} };
}

/** The jars that Maven names, if the file is in a Maven project that has any. */
async function librariesOf(
  project: string,
  file: string,
  folder: string,
  { onOutput, task }: BuildRequest,
): Promise<string[]> {
  const module = nearestWith(POM, path.dirname(file));
  if (
    !module ||
    !isInside(project, module) ||
    !/<(dependency|parent)>/.test(textOf(path.join(module, POM)) ?? "")
  )
    return [];
  const list = path.join(folder, "libraries.txt");
  await printedBy(
    ["mvn", "--batch-mode", "--quiet", "dependency:build-classpath", `-Dmdep.outputFile=${list}`],
    module,
    task,
    { env: UTF_8, onOutput },
  );
  return (textOf(list) ?? "").trim().split(path.delimiter).filter(Boolean);
}

/** Build tools take their JDK from `JAVA_HOME`, where that is set. */
function toolOf(name: string): string {
  const inHome = path.join(process.env.JAVA_HOME ?? "", "bin", name);
  return process.env.JAVA_HOME && fs.existsSync(inHome) ? inHome : name;
}
