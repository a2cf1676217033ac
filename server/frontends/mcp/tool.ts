// What a tool is, apart from the protocol that serves it.

import * as v from "valibot";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";

/**
 * It is sent as JSON, with the answer first, so text from a binary, a source file or a program is only ever a string in it.
 * Its lists are what is paged.
 */
export interface Reply {
  answer: string;
  [field: string]: unknown;
}

export interface Tool<Input extends v.GenericSchema = v.GenericSchema> {
  title: string;
  description: string;
  input: Input;
  /** It runs the project's build or programs, and so can do whatever they do. */
  runsPrograms: boolean;
  run(args: v.InferOutput<Input>, task: Task): Promise<Reply> | Reply;
}

/** A misspelt argument is refused, since leaving it out would answer another question. */
export function tool<Entries extends v.ObjectEntries>(
  declaration: Omit<Tool<v.StrictObjectSchema<Entries, undefined>>, "input"> & { input: Entries },
): Tool {
  return { ...declaration, input: v.strictObject(declaration.input) };
}

export function described<Schema extends v.GenericSchema>(schema: Schema, description: string): Schema {
  return v.pipe(schema, v.description(description)) as unknown as Schema;
}

export function optional<Schema extends v.GenericSchema>(
  schema: Schema,
  description: string,
): v.OptionalSchema<Schema, undefined> {
  return v.optional(described(schema, description));
}

export const Words = v.pipe(v.string(), v.minLength(1));

export function notesOf(problems: Problem[]): string[] {
  return [...new Set(problems.map(({ message }) => message))];
}
