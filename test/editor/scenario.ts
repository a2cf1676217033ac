// A scenario is one test: what a user does in a new window, step by step. Scenarios share a running editor and
// nothing else, so each passes alone and in any order.

import { Editor, type WindowOptions } from "./rig";
import type { Workbench } from "./workbench";

export let editor: Editor | undefined;
/** The window of the scenario that is running. */
export let workbench: Workbench | undefined;
let steps: [string, () => Promise<unknown>][];

after(() => editor?.stop());

/** A scenario calls it in its first step. */
export async function openWindow(folder?: string, options?: WindowOptions) {
  editor ??= await Editor.start();
  workbench = await editor.open(folder, options);
}

/** `define` calls `step` for each step. */
export function scenario(title: string, define: () => void) {
  const own = (steps = []);
  define();
  it(title, async () => {
    try {
      for (const [name, act] of own) await act().catch((error) => failAt(name, error));
    } finally {
      workbench = undefined;
      await editor?.closeWindows();
    }
  });
}

export function step(name: string, act: () => Promise<unknown>) {
  steps.push([name, act]);
}

/** Names the step, and keeps a screenshot. */
async function failAt(name: string, error: Error) {
  await workbench?.screenshot(`failed ${name}`).catch(() => undefined);
  error.message = `In the step "${name}": ${error.message}`;
  throw error;
}
