// Prints the JSON of each command as TypeScript, from the types that the code declares and with their comments.

import path from "node:path";
import ts from "typescript";

const API = path.resolve(__dirname, "../server/api");

/** Each is a name, and its type in a file of `api/`. A type that has a name is called by it wherever it comes again. */
type Named = [name: string, file: string, type: string];

const SHARED: Named[] = [
  ["Problem", "json/explain", 'ExplainJson["problems"][0]'],
  ["Time", "outcome", "RunTime"],
  ["Ending", "outcome", "Ending"],
  ["Counts", "json/profile", "EventCountsJson"],
  ["Operations", "json/profile", 'CountsJson["spe"]'],
  ["Frame", "json/profile", "FrameJson"],
  ["Function", "json/profile", "FunctionJson"],
  ["Stacks", "json/profile", 'CallersJson["stacks"]'],
  ["Answer", "json/explain", 'ExplainJson["answers"][0]'],
  ["Neighbour", "json/profile", 'CallersJson["callers"][0]'],
  ["Ratio", "ab", "Ratio"],
  ["Times", "ab", "AbTimes"],
  ["Figure", "json/diff", 'TotalsJson["counters"][0]'],
  ["Total", "json/diff", 'ProfileDiffJson["total"]'],
  ["FunctionChange", "json/diff", 'ProfileDiffJson["functions"][0]'],
  ["FindingChange", "json/diff", 'ProfileDiffJson["findings"]["came"][0]'],
  ["ComparedRun", "json/diff", 'ProfileDiffJson["runs"]["before"][0]'],
];
const RESULTS: Named[] = [
  ["Explain", "json/explain", "ExplainJson"],
  ["Top", "json/profile", "TopJson"],
  ["Annotate", "json/profile", "AnnotateJson"],
  ["Callers", "json/profile", "CallersJson"],
  ["Timeline", "json/timeline", "TimelineJson"],
  ["Fields", "json/fields", "FieldsJson"],
  ["Sharing", "json/memory", "SharingJson"],
  ["Tiers", "json/memory", "TiersJson"],
  ["Targets", "json/targets", "TargetsJson"],
  ["Stat", "counters", "StatResult"],
  ["Calls", "calls", "CallsResult"],
  ["Caliper", "caliper", "CaliperResult"],
  ["Ab", "ab", "Ab"],
  ["Diff", "json/diff", "ProfileDiffJson"],
  ["Run", "runs", "RunSummary"],
  ["Doctor", "measuring", "Checkup"],
  ["SelfTest", "selfTest", "SelfTest"],
];

export function jsonReference(): string {
  const all = [...SHARED, ...RESULTS];
  const { checker, types } = compile(all);
  const names = new Map<string, string>();
  const blocks = all.map(([name], index) => {
    const text = textOf(checker, types[index], names);
    names.set(text, name);
    return `\`\`\`ts\ntype ${name} = ${text};\n\`\`\``;
  });
  const results = RESULTS.map(([name], index) => `### ${name}\n\n${blocks[SHARED.length + index]}`);
  return [...results, "### Shared types", ...blocks.slice(0, SHARED.length)].join("\n\n");
}

/** The compiler reads them from a file that exists only in memory. */
function compile(named: Named[]): { checker: ts.TypeChecker; types: ts.Type[] } {
  const file = path.join(API, "reference.ts");
  const text = named
    .map(([name, module, type]) => `export type ${name}_ = import("./${module}").${type};`)
    .join("\n");
  const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);
  const options = { strict: true, types: [], target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.Preserve };
  const host = ts.createCompilerHost(options);
  const getSourceFile: typeof host.getSourceFile = (name, ...rest) =>
    name === file ? source : host.getSourceFile(name, ...rest);
  const checker = ts.createProgram([file], options, { ...host, getSourceFile }).getTypeChecker();
  const aliases = source.statements.filter(ts.isTypeAliasDeclaration);
  return {
    checker,
    types: aliases.map(({ type }) => checker.getTypeFromTypeNode(type).getNonNullableType()),
  };
}

function textOf(checker: ts.TypeChecker, type: ts.Type, names: Map<string, string>): string {
  const print = (inner: ts.Type): string => textOf(checker, inner, names);
  const named = (text: string): string => names.get(text) ?? text;
  if (type.flags & ts.TypeFlags.Any) throw new Error("A type of the reference cannot be found.");
  if (type.isUnion()) {
    const parts = type.types.filter(({ flags }) => !(flags & (ts.TypeFlags.Undefined | ts.TypeFlags.Null)));
    const text = named(parts.map(print).sort().join(" | ").replace("false | true", "boolean"));
    return type.types.some(({ flags }) => flags & ts.TypeFlags.Null) ? `${text} | null` : text;
  }
  if (checker.isArrayType(type)) return `(${print(checker.getTypeArguments(type as ts.TypeReference)[0])})[]`;
  if (!(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection))) return checker.typeToString(type);
  const values = type.getStringIndexType();
  if (values) return `Record<string, ${print(values)}>`;
  const fields = type.getProperties().map((field) => {
    const comment = ts.displayPartsToString(field.getDocumentationComment(checker)).replaceAll("\n", " ");
    const mark = field.flags & ts.SymbolFlags.Optional ? "?" : "";
    return `${comment && `\n// ${comment}\n`}${field.name}${mark}: ${print(checker.getTypeOfSymbol(field))};`;
  });
  return named(`{ ${fields.join(" ")} }`);
}
