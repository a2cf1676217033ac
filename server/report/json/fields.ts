// What `fields` prints with `--json`.

import type { Fields, TypeCost } from "../../api/fields";
import type { FieldsJson } from "../../api/json/fields";
import type { SourceLine } from "../../api/source";
import type { Problem } from "../../base/problem";

type TypeJson = FieldsJson["types"][number];

export function fieldsJson(
  { event, lineSize, accessShare, namedShare, types }: Fields,
  problems: Problem[],
): FieldsJson {
  return { event: event.name, lineSize, accessShare, namedShare, types: types.map(typeJson), problems };
}

function typeJson({
  name,
  size,
  share,
  declared,
  fields,
  holes,
  lines,
  usedBytes,
  suggestion,
}: TypeCost): TypeJson {
  return {
    name,
    size,
    share,
    source: sourceJson(declared),
    fields: fields.map(({ misses, declared, ...field }) => ({
      ...field,
      misses: misses ?? null,
      source: sourceJson(declared),
    })),
    holes,
    lines,
    usedBytes,
    suggestion: suggestion ?? null,
  };
}

function sourceJson(declared: SourceLine | undefined): TypeJson["source"] {
  return declared ? { file: declared.file, line: declared.line } : null;
}
