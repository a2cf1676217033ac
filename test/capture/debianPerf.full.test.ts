import { requires } from "../support/tools";
import { holdsFor } from "./perfVersions";

describe("perf 6.1", () => {
  requires("perf", "root");
  holdsFor("perf");
});
