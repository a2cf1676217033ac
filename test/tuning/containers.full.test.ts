import { requires } from "../support/tools";
import { CONTAINER_NEEDS, testContainers } from "./containerSuite";

describe("a program in a stand-in container, over SSH", () => {
  requires(...CONTAINER_NEEDS, "sshd", "ssh");
  testContainers("over SSH");
});
