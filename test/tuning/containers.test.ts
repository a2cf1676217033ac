import { requires } from "../support/tools";
import { CONTAINER_NEEDS, testContainers } from "./containerSuite";

describe("a program in a stand-in container, on this machine", () => {
  requires(...CONTAINER_NEEDS);
  testContainers("on this machine");
});
