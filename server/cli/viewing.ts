// The commands that must start quickly, as a bundle of their own that is half the size.

import { dispatch } from "./dispatch";
import { annotateCommand, topCommand } from "./view";

void dispatch({ top: topCommand, annotate: annotateCommand });
