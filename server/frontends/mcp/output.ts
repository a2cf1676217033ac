// The end of what a build or a program printed, which an agent needs in order to mend a failure.

import { stripVTControlCharacters } from "node:util";
import { explain, UserError } from "../../base/errors";
import { printable, splitLines } from "../../base/text";

/** Even in three-byte characters, this fits on one page with an error's message. */
const KEPT_LENGTH = 3000;

export class FailureWithOutput extends UserError {
  constructor(
    cause: unknown,
    readonly output: string[],
  ) {
    super(explain(cause));
  }
}

export class Output {
  private tail = "";

  readonly write = (text: string): void => {
    this.tail = (this.tail + text).slice(-KEPT_LENGTH);
  };

  clear(): void {
    this.tail = "";
  }

  lines(): string[] {
    return splitLines(stripVTControlCharacters(this.tail)).map(printable).filter(Boolean);
  }
}

/** An error of `work` carries the output so far. */
export async function withOutput<T>(work: (output: Output) => Promise<T>): Promise<T> {
  const output = new Output();
  try {
    return await work(output);
  } catch (error) {
    throw new FailureWithOutput(error, output.lines());
  }
}
