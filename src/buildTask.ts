// Builds a target on this machine before recording or analysing. A failed build stops there: the old code would be shown.

import * as vscode from "vscode";
import { CHOOSE_BUILD, EditorError, editTarget } from "./remedies";
import { editorVariables } from "./targets/editorVariables";
import { launchOf, type Target } from "./targets/target";

const SHOW_TERMINAL = { title: "Show Terminal", command: "workbench.action.terminal.focus" };

export async function buildTasks(scope: vscode.Uri | undefined): Promise<vscode.Task[]> {
  const folder = scope && vscode.workspace.getWorkspaceFolder(scope);
  const tasks = (await vscode.tasks.fetchTasks()).filter(({ isBackground }) => !isBackground);
  const isNearby = (task: vscode.Task): boolean =>
    typeof task.scope === "object" && task.scope.index === folder?.index;
  const rank = (task: vscode.Task): number =>
    2 * Number(isNearby(task)) + Number(task.group?.id === vscode.TaskGroup.Build.id);
  return tasks.sort((a, b) => rank(b) - rank(a));
}

/** What `preLaunchTask` would call it. */
export function taskLabel({ source, name }: vscode.Task): string {
  return source === "Workspace" || source === "User" ? name : `${source}: ${name}`;
}

interface Build {
  report: (step: string) => void;
  token: vscode.CancellationToken;
  purpose: "recorded" | "analyzed";
}

/** The steps that run on this machine. Before a run, the server runs `buildCommand`, wherever the program runs. */
export async function buildHere(target: Target, scope: vscode.Uri | undefined, build: Build): Promise<void> {
  const { buildTask, localBuildCommand, buildCommand, host } = target;
  if (buildTask) await run(await taskNamed(buildTask, scope), "buildTask", build);
  if (localBuildCommand) await run(shellTask(localBuildCommand, scope), "localBuildCommand", build);
  if (buildCommand && host === undefined && build.purpose === "analyzed") {
    const { cwd, env } = await launchOf(target, editorVariables(scope));
    await run(shellTask(buildCommand, scope, { cwd, env }), "buildCommand", build);
  }
}

async function taskNamed(label: string, scope: vscode.Uri | undefined): Promise<vscode.Task> {
  const task = (await buildTasks(scope)).find((task) =>
    label === "${defaultBuildTask}"
      ? task.group?.isDefault && task.group.id === vscode.TaskGroup.Build.id
      : [taskLabel(task), task.name].includes(label),
  );
  if (task) return task;
  throw new EditorError(
    `There is no task "${label}". Correct the target's "buildTask", or add it to tasks.json.`,
    [CHOOSE_BUILD, editTarget("buildTask")],
  );
}

function shellTask(
  commandLine: string,
  scope: vscode.Uri | undefined,
  options?: vscode.ShellExecutionOptions,
): vscode.Task {
  const folder = (scope && vscode.workspace.getWorkspaceFolder(scope)) ?? vscode.TaskScope.Workspace;
  const task = new vscode.Task(
    { type: "shell" },
    folder,
    "build",
    "asmheat",
    new vscode.ShellExecution(commandLine, options),
  );
  task.presentationOptions = { reveal: vscode.TaskRevealKind.Silent };
  return task;
}

async function run(task: vscode.Task, field: keyof Target, { report, token, purpose }: Build): Promise<void> {
  if (token.isCancellationRequested) throw new vscode.CancellationError();
  report(`Running ${taskLabel(task)}`);
  const failure = await execute(task, token);
  if (token.isCancellationRequested) throw new vscode.CancellationError();
  if (!failure) return;
  const what = field === "buildTask" ? `task "${taskLabel(task)}"` : "command";
  throw new EditorError(
    `The build ${what} failed (${failure}), so nothing was ${purpose}. See its terminal.`,
    [SHOW_TERMINAL, editTarget(field)],
  );
}

/** Resolves to what went wrong, if anything did. */
async function execute(task: vscode.Task, token: vscode.CancellationToken): Promise<string | undefined> {
  const listeners: vscode.Disposable[] = [];
  // The tasks that it depends on run as executions of their own. If one fails, it never starts itself.
  const dependencies = dependenciesOf(task);
  const isOurs = (other: vscode.Task): boolean =>
    isSameTask(other, task) || dependencies.has(taskLabel(other));
  const needsProcess =
    task.execution instanceof vscode.ShellExecution || task.execution instanceof vscode.ProcessExecution;
  let hasRun = false;
  try {
    return await new Promise<string | undefined>((resolve, reject) => {
      listeners.push(
        vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
          if (!isOurs(execution.task)) return;
          hasRun = true;
          if (exitCode !== 0)
            resolve(exitCode === undefined ? "it was terminated" : `exit status ${exitCode}`);
        }),
        vscode.tasks.onDidEndTask(({ execution }) => {
          if (isSameTask(execution.task, task))
            resolve(needsProcess && !hasRun ? "it did not run" : undefined);
        }),
        token.onCancellationRequested(() => {
          for (const execution of vscode.tasks.taskExecutions)
            if (isOurs(execution.task)) execution.terminate();
          resolve(undefined);
        }),
      );
      vscode.tasks.executeTask(task).then(undefined, reject);
    });
  } finally {
    vscode.Disposable.from(...listeners).dispose();
  }
}

/** The task API does not tell `dependsOn`, so it is read from tasks.json. */
function dependenciesOf({ name, scope }: vscode.Task): Set<unknown> {
  const settings = vscode.workspace.getConfiguration("tasks", typeof scope === "object" ? scope : undefined);
  const entries = [settings.get<({ label?: unknown; dependsOn?: unknown } | null)[]>("tasks", [])].flat();
  const labels = new Set<unknown>([name]);
  for (const label of labels) {
    for (const next of [entries.find((entry) => entry?.label === label)?.dependsOn ?? []].flat())
      labels.add(next);
  }
  labels.delete(name);
  return labels;
}

function isSameTask(a: vscode.Task, b: vscode.Task): boolean {
  const folderOf = ({ scope }: vscode.Task): number | undefined =>
    typeof scope === "object" ? scope.index : undefined;
  return a.name === b.name && a.source === b.source && folderOf(a) === folderOf(b);
}
