import assert from "node:assert/strict";
import { guessBuildCommand } from "../../src/targets/buildCommand";
import { scratch } from "../support/files";
import { LIBRARY, MAIN, MODULE } from "./goProject";

const ARM64_HEADER = Buffer.from("\x7fELF".padEnd(18, "\0") + "\xb7\0", "latin1");

describe("the build command on offer", () => {
  for (const [files, program, command] of [
    [{ "Cargo.toml": "" }, "target/release/scan", "cargo build --release"],
    [{ "Cargo.toml": "" }, "target/debug/examples/demo", "cargo build --example demo"],
    [
      { "Cargo.toml": "" },
      "target/x86_64-unknown-linux-musl/fast/scan",
      "cargo build --profile fast --target x86_64-unknown-linux-musl",
    ],
    [{ ...MODULE, "main.go": MAIN }, "./search", "go build -o search ."],
    [{ ...MODULE, "cmd/serve/main.go": MAIN }, "bin/serve", "go build -o bin/serve ./cmd/serve"],
    [{ ...MODULE, "main.go": MAIN }, "a;b", "go build -o 'a;b' ."],
    [{ ...MODULE, ...LIBRARY, "main.go": MAIN }, "scan.test", "go test -c -o scan.test ./scan"],
    [{ ...MODULE, "a_test.go": "package search\n" }, "search.test", "go test -c -o search.test ."],
    [{ ...MODULE, "main.go": MAIN }, "other.test", ""],
    [{ ...MODULE, "search.go": "package search\n" }, "search", ""],
    [{ ...MODULE, "main.go": MAIN, bench: "#!/bin/sh\n" }, "bench", ""],
    [{ ...MODULE, "main.go": MAIN }, "/usr/local/bin/search", ""],
    [{ ...MODULE, "main.go": MAIN }, "../search", ""],
    [{ Makefile: "", "out/CMakeCache.txt": "" }, "out/src/app", "cmake --build out"],
    [{ Makefile: "", "out/my arm/CMakeCache.txt": "" }, "out/my arm/app", "cmake --build 'out/my arm'"],
    [{ Makefile: "app := 1\n" }, "app", "make"],
    [{ Makefile: "all: app\napp bench: lib.o\n" }, "bench", "make bench"],
    [{ Makefile: "CC = aarch64-linux-gnu-gcc\n", app: ARM64_HEADER }, "app", "make"],
    [{ Makefile: "", app: ARM64_HEADER }, "app", process.arch === "arm64" ? "make" : ""],
    [{ "app.c": "" }, "app", ""],
  ]) {
    it(`for ${program} beside ${Object.keys(files).join(" ")} is ${command || "none"}`, () =>
      assert.equal(guessBuildCommand(scratch(files), program), command));
  }
});
