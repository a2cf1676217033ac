// The `asmheat` command. Only this file knows more than one front end.

import { commandsWith } from "./cli/commands";
import { dispatch } from "./cli/dispatch";

void dispatch(commandsWith({ lsp: () => import("./lsp/server"), mcp: () => import("./mcp/serve") }));
