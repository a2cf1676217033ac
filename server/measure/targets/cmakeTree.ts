// A build tree of our own for a copy of a CMake project: optimised, with debug info, and with the options of the user's own tree.

import fs from "node:fs";
import path from "node:path";
import * as v from "valibot";
import { maxBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import { realPath, unlessUnreadable } from "../../base/inputFile";
import { writeWhole } from "../../base/wholeFile";
import { printedBy } from "../capture/tools";
import { buildFoldersIn, textOf } from "../project";
import { mirror, unmirrored } from "./mirror";
import { buildFolderFor, type BuildRequest, crossToolsFor } from "./unit";

const TargetSchema = v.object({
  id: v.string(),
  name: v.string(),
  type: v.string(),
  artifacts: v.optional(v.array(v.object({ path: v.string() })), []),
  dependencies: v.optional(v.array(v.object({ id: v.string() })), []),
  sources: v.optional(v.array(v.object({ path: v.string() })), []),
  compileGroups: v.optional(
    v.array(v.object({ includes: v.optional(v.array(v.object({ path: v.string() })), []) })),
    [],
  ),
  paths: v.object({ source: v.string() }),
});
const IndexSchema = v.object({ reply: v.object({ "codemodel-v2": v.object({ jsonFile: v.string() }) }) });
const ModelSchema = v.object({
  configurations: v.array(
    v.object({
      name: v.string(),
      directories: v.array(v.object({ build: v.string() })),
      targets: v.array(v.object({ jsonFile: v.string() })),
    }),
  ),
});

export type CMakeTarget = v.InferOutput<typeof TargetSchema>;

export interface Tree {
  folder: string;
  configuration: string;
  targets: CMakeTarget[];
  /** Those that CMake made for the project's own folders. */
  subfolders: string[];
}

/** An entry of a CMakeCache.txt. */
type Entry = { name: string; type: string; value: string };

const CACHE = "CMakeCache.txt";
const API = ".cmake/api/v1";
const OPTIMISED = ["Release", "RelWithDebInfo", "MinSizeRel"];
/** These would lead our build into the user's outputs, or belong to another generator. */
const NOT_TAKEN = /OUTPUT|FETCHCONTENT_BASE|INSTALL|BUILD_TYPE|CONFIGURATION_TYPES|MAKE_PROGRAM/;
/** A package manager may have put what these name inside the user's tree. */
const READ_ONLY = /^CMAKE_(TOOLCHAIN_FILE|PREFIX_PATH|MODULE_PATH)$|_DIR$/;
const PROCESSORS: Partial<Record<string, string>> = { x64: "x86_64", arm64: "aarch64", amd64: "x86_64" };

/**
 * It runs after the project's own code, so that it has the last word. It adds the flags to every target, and brings back
 * any output that the project sends out of its build tree, where builds with other flags would share it.
 */
const ADJUSTMENTS = `include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.19)
  message(FATAL_ERROR "asmheat needs CMake 3.19 or later.")
endif()
function(asmheat_adjust directory)
  string(TOUPPER "\${CMAKE_BUILD_TYPE}" type)
  get_directory_property(programs DIRECTORY "\${directory}" DEFINITION EXECUTABLE_OUTPUT_PATH)
  get_directory_property(libraries DIRECTORY "\${directory}" DEFINITION LIBRARY_OUTPUT_PATH)
  get_directory_property(targets DIRECTORY "\${directory}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(kind TARGET \${target} PROPERTY TYPE)
    if(NOT kind MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY)$")
      continue()
    endif()
    foreach(flag -g "$<$<CONFIG:Debug>:-O2>" \${ASMHEAT_FLAGS})
      set_property(TARGET \${target} APPEND PROPERTY COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:\${flag} >")
    endforeach()
    set_property(TARGET \${target} APPEND PROPERTY COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:C,CXX>:-ffile-prefix-map=\${ASMHEAT_ROOT}/=/>")
    foreach(flag \${ASMHEAT_FLAGS})
      set_property(TARGET \${target} APPEND PROPERTY LINK_OPTIONS "\${flag}")
    endforeach()
    foreach(output RUNTIME LIBRARY ARCHIVE)
      get_property(general TARGET \${target} PROPERTY \${output}_OUTPUT_DIRECTORY)
      get_property(own TARGET \${target} PROPERTY \${output}_OUTPUT_DIRECTORY_\${type})
      foreach(place \${own} \${general} \${programs} \${libraries})
        string(FIND "\${place}" "\${CMAKE_BINARY_DIR}" at)
        if(NOT at EQUAL 0)
          set_property(TARGET \${target} PROPERTY \${output}_OUTPUT_DIRECTORY_\${type} "\${CMAKE_BINARY_DIR}/asmheat-outputs")
        endif()
      endforeach()
    endforeach()
  endforeach()
  get_directory_property(children DIRECTORY "\${directory}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    asmheat_adjust("\${child}")
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "\${CMAKE_SOURCE_DIR}" CALL asmheat_adjust "\${CMAKE_SOURCE_DIR}")
`;

/** It runs a link command without any option that strips the result. CMake uses it from 3.21 on. */
const KEEP_SYMBOLS = `for word; do
  shift
  case $word in -s | -Wl,-s | -Wl,-S | -Wl,--strip-all | -Wl,--strip-debug) ;; *) set -- "$@" "$word" ;; esac
done
exec "$@"
`;

/** Configures the tree, or brings it up to date. It builds nothing. */
export async function configure(
  project: string,
  { architecture, flags, onOutput, task }: BuildRequest,
): Promise<Tree> {
  const options = optionsFor(project, architecture);
  const home = await buildFolderFor(project, "cmake", options, flags?.c);
  const [folder, adjustments, linker] = ["tree", "adjustments.cmake", "link.sh"].map((name) =>
    path.join(home, name),
  );
  fs.mkdirSync(path.join(folder, API, "query"), { recursive: true });
  fs.writeFileSync(path.join(folder, API, "query/codemodel-v2"), "");
  if (textOf(adjustments) !== ADJUSTMENTS) writeWhole(adjustments, ADJUSTMENTS);
  writeWhole(linker, KEEP_SYMBOLS);
  const root = await mirror(project);
  const ours = [
    ...[
      `-DCMAKE_PROJECT_INCLUDE=${adjustments}`,
      `-DASMHEAT_FLAGS=${flags?.c?.join(";") ?? ""}`,
      `-DASMHEAT_ROOT=${root}`,
    ],
    ...["C", "CXX"].map((language) => `-DCMAKE_${language}_LINKER_LAUNCHER=/bin/sh;${linker}`),
  ];
  const words = [
    "cmake",
    "-S",
    path.join(root, project),
    "-B",
    folder,
    "--no-warn-unused-cli",
    "--log-level=WARNING",
    ...options,
    ...ours,
  ];
  await runCMake([...words, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"], project, { onOutput, task }, "stdout");
  return readTree(folder);
}

/** What it says names the user's own files, which are the ones to mend. */
export async function runCMake(
  words: string[],
  project: string,
  { onOutput, task }: BuildRequest,
  stream?: "stdout",
): Promise<void> {
  const relay: typeof onOutput = onOutput && ((text, from) => onOutput(unmirrored(text), from));
  await printedBy(words, project, task, { onOutput: relay, stream }).catch((error: unknown) => {
    throw error instanceof UserError ? new UserError(unmirrored(error.message), error.remedy) : error;
  });
}

function optionsFor(project: string, architecture: string | undefined): string[] {
  const own = usersTree(project, architecture ?? processorNamed(process.arch));
  if (!own) return ["-DCMAKE_BUILD_TYPE=Release", ...(architecture ? crossOptions(architecture) : [])];
  const taken = own.entries.filter(
    ({ name, type, value }) =>
      type !== "INTERNAL" &&
      type !== "STATIC" &&
      !NOT_TAKEN.test(name) &&
      !value.endsWith("NOTFOUND") &&
      (READ_ONLY.test(name) || !value.includes(own.folder)),
  );
  return [
    `-DCMAKE_BUILD_TYPE=${own.buildType ?? "Release"}`,
    ...taken.map(({ name, type, value }) => `-D${name}:${type}=${value}`),
  ];
}

/** Of those for this processor, the newest optimised one. A debug tree may also have sanitizers turned on. */
function usersTree(
  project: string,
  processor: string,
): { folder: string; entries: Entry[]; buildType?: string } | undefined {
  const trees = buildFoldersIn(project).flatMap((folder) => {
    const text = textOf(path.join(folder, CACHE)) ?? "";
    const entries = [...text.matchAll(/^([\w.+-]+):([A-Z]+)=(.*)/gm)].map(([, name, type, value]) => ({
      name,
      type,
      value,
    }));
    const valueOf = (wanted: string): string => entries.find(({ name }) => name === wanted)?.value ?? "";
    const home = valueOf("CMAKE_HOME_DIRECTORY");
    if (!home || realPath(home) !== project || processorOf(folder) !== processor) return [];
    const buildType = OPTIMISED.find((type) => type === valueOf("CMAKE_BUILD_TYPE"));
    return {
      folder: valueOf("CMAKE_CACHEFILE_DIR"),
      entries,
      buildType,
      madeMs: fs.statSync(path.join(folder, CACHE)).mtimeMs,
    };
  });
  const optimised = trees.filter(({ buildType }) => buildType);
  return maxBy(optimised.length > 0 ? optimised : trees, ({ madeMs }) => madeMs);
}

function processorOf(tree: string): string | undefined {
  const files = path.join(tree, "CMakeFiles");
  const texts = (unlessUnreadable(() => fs.readdirSync(files)) ?? []).map((name) =>
    textOf(path.join(files, name, "CMakeSystem.cmake")),
  );
  const name = /set\(CMAKE_SYSTEM_PROCESSOR "(.*)"\)/.exec(texts.join("\n"))?.[1];
  return name && processorNamed(name);
}

function processorNamed(name: string): string {
  return PROCESSORS[name.toLowerCase()] ?? name;
}

function crossOptions(architecture: string): string[] {
  const prefix = crossToolsFor(architecture);
  if (!prefix)
    throw new UserError(
      `There is no compiler for ${architecture} here. Install ${architecture}-linux-gnu-gcc and -g++, ` +
        `or configure a build tree for it in the project, or build on the host with --build or a target's "buildCommand".`,
    );
  const settings = {
    SYSTEM_NAME: "Linux",
    SYSTEM_PROCESSOR: architecture,
    C_COMPILER: `${prefix}gcc`,
    CXX_COMPILER: `${prefix}g++`,
  };
  return Object.entries(settings).map(([name, value]) => `-DCMAKE_${name}=${value}`);
}

/** By CMake's file API, whose newest index has the last name. */
function readTree(folder: string): Tree {
  const replies = path.join(folder, API, "reply");
  const read = <S extends v.GenericSchema>(schema: S, name = ""): v.InferOutput<S> =>
    v.parse(schema, JSON.parse(unmirrored(textOf(path.join(replies, name)) ?? "null")));
  const index = read(
    IndexSchema,
    fs
      .readdirSync(replies)
      .filter((name) => name.startsWith("index-"))
      .sort()
      .at(-1),
  );
  const { configurations } = read(ModelSchema, index.reply["codemodel-v2"].jsonFile);
  const { name, directories, targets } =
    configurations.find((each) => OPTIMISED.includes(each.name)) ?? configurations[0];
  return {
    folder,
    configuration: name,
    targets: targets.map(({ jsonFile }) => read(TargetSchema, jsonFile)),
    subfolders: directories.map(({ build }) => path.resolve(folder, build)),
  };
}
