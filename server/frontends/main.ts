// The `asmheat` command. Only this file knows more than one front end.

import { commandsWith } from "./cli/commands";
import { dispatch } from "./cli/dispatch";

void dispatch(commandsWith(() => import("./lsp/server")));
