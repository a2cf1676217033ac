// The request for the page of the compiler's remarks on a function.

import path from "node:path";
import type { Connection } from "vscode-languageserver";
import type { FunctionListing } from "../../api/listing";
import { RemarksRequest } from "../../api/requests/remarks";
import { UserError } from "../../base/errors";
import { openingSection } from "../../report/explain/sections";
import { warning } from "../../report/page/content";
import { remarksSection } from "../../report/remarks";
import { renderedPage } from "./renderedPage";
import { asTask } from "./requests";
import type { Workspace } from "./workspace";

export function handleRemarks(connection: Connection, workspace: Workspace): void {
  connection.onRequest(RemarksRequest, ({ uri, workDoneToken }, cancellation) =>
    asTask(connection, workDoneToken, cancellation, async (task) => {
      const shown = workspace.required;
      const ref = shown.functionAt(uri);
      const folder = folderOf((await shown.listingOf(ref)).listing, workspace.editor.workspaceFolders);
      const remarks = await shown.session.fetchRemarks(ref.id, folder, shown.view, task);
      shown.forgetListing(ref);
      const { answers } = (await shown.listingOf(ref)).listing;
      const section = remarksSection(remarks);
      section.blocks.push(...remarks.problems.map(({ message }) => warning(message)));
      return renderedPage(
        { title: `Remarks on ${ref.shortName}`, sections: [section, openingSection(answers)] },
        shown,
      );
    }),
  );
}

/** The workspace folder that holds the function's source, or else the first. */
function folderOf({ code }: FunctionListing, folders: string[]): string {
  if (folders.length === 0)
    throw new UserError("The compiler's remarks need the project's build. Open its folder.");
  const file = code.instructions[0].frames.at(-1)?.source?.path ?? "";
  return folders.find((folder) => file.startsWith(path.join(folder, path.sep))) ?? folders[0];
}
