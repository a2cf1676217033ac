// The commands that must start quickly, as a smaller bundle of their own.

import { dispatch } from "./dispatch";
import { annotateCommand, topCommand } from "./view";

void dispatch({ top: topCommand, annotate: annotateCommand });
