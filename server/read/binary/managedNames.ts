// The names that .NET and the JVM give their compiled methods, as people write them, with the tier in brackets.
//
//   uint64 [Report] Tally.Sums::Tally(uint64[],uint64)[OptimizedTier1]  →  Tally.Sums.Tally(ulong[], ulong) [Tier1]
//   Ltally/Sums;.tally([JJ)J [C2 OSR]                                   →  tally.Sums.tally(long[], long) [C2 OSR]

import type { ManagedLanguage } from "../../api/language";

export interface ManagedCode {
  language: ManagedLanguage;
  /** "warming" code is to be replaced once it is hot, and "debug" code never is. A stub is the runtime's own. */
  kind: "optimised" | "warming" | "debug" | "stub";
  /** Set for .NET's on-stack replacements. HotSpot peels the first iteration of its own, so their loops look as usual. */
  resumesInLoop?: boolean;
}

interface ManagedName extends ManagedCode {
  name: string;
}

/** It ends the name of each compiled version of a method. */
export const TIER_SUFFIX = String.raw` \[(?:Tier[01]|C[12]|optimised|unoptimised|precompiled|native|compiled)[\w #]*\]`;
/** Starts the name of a lambda or the like, after that of the method that it is written in. */
export const NESTED_IN_METHOD = String.raw`\.\{(?:lambda|local|state|get|set)\b`;

const DOTNET_TIERS: Partial<Record<string, [name: string, kind: ManagedCode["kind"]]>> = {
  QuickJitted: ["Tier0", "warming"],
  InstrumentedTier: ["Tier0 instrumented", "warming"],
  InstrumentedTierOptimized: ["Tier1 instrumented", "warming"],
  OptimizedTier1: ["Tier1", "optimised"],
  OptimizedTier1OSR: ["Tier1 OSR", "optimised"],
  Optimized: ["optimised", "optimised"],
  MinOptJitted: ["unoptimised", "debug"],
  PreJIT: ["precompiled", "optimised"],
  ReadyToRun: ["precompiled", "optimised"],
};
const DOTNET_TYPES: Partial<Record<string, string>> = {
  int8: "sbyte",
  uint8: "byte",
  int16: "short",
  uint16: "ushort",
  int32: "int",
  uint32: "uint",
  int64: "long",
  uint64: "ulong",
  float32: "float",
  float64: "double",
};
const JVM_TYPES = {
  B: "byte",
  C: "char",
  D: "double",
  F: "float",
  I: "int",
  J: "long",
  S: "short",
  Z: "boolean",
};

/** Only the method's own assembly has spaces on both sides. */
const DOTNET_METHOD = /^[^:]* \[[^\s[\]]+\] ([^:]+)::([^(]+)\((.*)\)(?:\[(\w+)\])?$/;
const DOTNET_STUB = /^stub \w+<(.*)>$/;
/** As our agent writes a method, and as a JVM's own perf map does. */
const JVM_METHOD = /^L([^;]+);\.([^(]+)\(([^)]*)\)\S+(?: \[([^\]]*)\])?$/;
const JVM_MAPPED_METHOD = /^[\p{L}\d_$.[\]]+ ([^\s(:]+)\.([^\s.(:]+)\(([^()]*)\)$/u;
const JVM_STUB = /^JVM stub (.*)|^(Interpreter)$/;

/** Undefined unless one of the two runtimes made the name. */
export function managedNameOf(symbol: string): ManagedName | undefined {
  return dotNetName(symbol) ?? jvmName(symbol);
}

function dotNetName(symbol: string): ManagedName | undefined {
  const stub = DOTNET_STUB.exec(symbol);
  if (stub) return { language: "csharp", kind: "stub", name: `stub ${stub[1]}` };
  const [, owner, method, parameters, tier = ""] = DOTNET_METHOD.exec(symbol) ?? [];
  if (!owner) return undefined;
  const [tierName, kind] = (Object.hasOwn(DOTNET_TIERS, tier) && DOTNET_TIERS[tier]) || [
    "compiled",
    "optimised",
  ];
  return {
    language: "csharp",
    kind: owner.startsWith("dynamicClass") && method.startsWith("IL_STUB") ? "stub" : kind,
    resumesInLoop: tierName.endsWith("OSR"),
    name: `${dotNetPath(owner, method)}(${dotNetTypes(parameters)}) [${tierName}]`,
  };
}

/** C#'s compiler moves lambdas, local functions and the bodies of async methods into methods and classes of its own. */
function dotNetPath(owner: string, method: string): string {
  const classes = owner.replace(/`\d+|\[.*\]/g, "").split("+");
  const path = classes.filter((name) => !name.startsWith("<")).join(".");
  const [, outer = "", sort, own] =
    /^<(.+)>([bgd])__([^|]*)/.exec(method) ?? /^<(.+)>(d)__/.exec(classes.at(-1) ?? "") ?? [];
  const written = (name: string): string =>
    name
      .replace(/^<Main>\$$/, "Main")
      .replace(/^\.c?ctor$/, path.slice(path.lastIndexOf(".") + 1))
      .replace(/^([gs]et)_(.+)/, "$2.{$1}");
  if (!outer) return `${path}.${written(method)}`;
  // A function among top-level statements is in no method that the user wrote.
  if (sort === "g" && outer === "<Main>$") return `${path}.${own}`;
  const part = sort === "b" ? `lambda ${own}` : sort === "g" ? `local ${own}` : "state machine";
  return `${path}.${written(outer)}.{${part}}`;
}

function dotNetTypes(parameters: string): string {
  return parameters
    .replace(/\b(class|valuetype) |\[[A-Za-z][\w.]*\](?=\w)|`\d+/g, "")
    .replace(/\b\w+[./+]/g, "")
    .replace(/\b(u?int|float)\d+\b/g, (type) => DOTNET_TYPES[type] ?? type)
    .replace(/,(?=[\w!])/g, ", ");
}

function jvmName(symbol: string): ManagedName | undefined {
  const stub = JVM_STUB.exec(symbol)?.slice(1).find(Boolean);
  if (stub === "Interpreter") return { language: "java", kind: "warming", name: stub };
  if (stub) return { language: "java", kind: "stub", name: `stub ${stub}` };
  const mapped = JVM_MAPPED_METHOD.exec(symbol);
  if (mapped) {
    const name = `${javaPath(mapped[1], mapped[2])}(${mapped[3].replace(/[^\s,]*[.$]/g, "")})`;
    return { language: "java", kind: "optimised", name };
  }
  const [, owner, method, parameters, tier] = JVM_METHOD.exec(symbol) ?? ([] as (string | undefined)[]);
  if (!owner || !method) return undefined;
  const types = [...(parameters ?? "").matchAll(/(\[*)(?:L(?:[^;]*[/$])?([^;]*);|([BCDFIJSZ]))/g)].map(
    ([, dimensions, named, letter]) =>
      (letter ? JVM_TYPES[letter as keyof typeof JVM_TYPES] : named) + "[]".repeat(dimensions.length),
  );
  return {
    language: "java",
    kind: tier?.startsWith("C1 tier") ? "warming" : "optimised",
    name: `${javaPath(owner, method)}(${types.join(", ")})${tier === undefined ? "" : ` [${tier || "compiled"}]`}`,
  };
}

/** A lambda's own class has an address in its name, which differs from run to run. */
function javaPath(owner: string, method: string): string {
  const path = owner
    .replace(/\$\$Lambda.*/, "$$Lambda")
    .replace(/[/.]0x[\da-f]+$/, "")
    .replace(/\/|\$(?=\p{Lu})/gu, ".");
  const own = path.slice(path.lastIndexOf(".") + 1);
  const written = method
    .replace(/^lambda\$(.+)\$(\d+)$/, "$1.{lambda $2}")
    .replace(/^(<init>|new)(?=$|\.)/, () => own);
  return `${path}.${written}`;
}

/** A class says only the name of its source file. Its package gives the folder. */
export function javaSourcePath(symbol: string, fileName: string): string {
  return fileName && (/^L([^;]*\/)/.exec(symbol)?.[1] ?? "") + fileName;
}
