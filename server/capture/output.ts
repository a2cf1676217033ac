import fs from "node:fs";

/**
 * Lets `write` make a recording beside `output`, and then puts it in place. A failure leaves an earlier
 * recording where it was. Success moves it to `.old`, as perf does.
 */
export async function replaceRecording<T>(output: string, write: (file: string) => Promise<T>): Promise<T> {
  const partial = `${output}.${process.pid}.partial`;
  const removePartial = (): void => fs.rmSync(partial, { force: true });
  process.once("exit", removePartial);
  try {
    const result = await write(partial);
    if (fs.existsSync(output)) fs.renameSync(output, `${output}.old`);
    fs.renameSync(partial, output);
    return result;
  } finally {
    process.off("exit", removePartial);
    removePartial();
  }
}
