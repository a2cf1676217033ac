import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { guessBuildCommand } from "../../src/targets/buildCommand";
import { scratch } from "../support/files";
import { requires, run } from "../support/tools";

const MAIN = "package main\n\nfunc main() {}\n";
const MODULE = { "go.mod": "module example.com/search/v2\n\ngo 1.18\n" };
const LIBRARY = { "scan/scan.go": "package scan\n", "scan/scan_test.go": "package scan\n" };
const ARM64_HEADER = Buffer.from("\x7fELF".padEnd(18, "\0") + "\xb7\0", "latin1");

const filesIn = (folder) => fs.readdirSync(folder, { recursive: true }).sort();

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

  describe("for a Go program", () => {
    requires("go");
    const goFiles = { ...MODULE, ...LIBRARY, "main.go": MAIN, "tools/gen/main.go": MAIN };

    for (const build of [
      "go test -c -o bench ./scan",
      "CGO_ENABLED=0 go build -tags 'fast wide' -ldflags '-X \"main.v=a b\"' -o bench ./tools/gen",
    ]) {
      it(`makes the same file as ${build}, and no other`, () => {
        const cwd = scratch(goFiles);
        const env = { ...process.env, GOFLAGS: "-vet=off" };
        run("sh", ["-c", build], { cwd, env });
        const state = () => [filesIn(cwd), run("go", ["tool", "buildid", "bench"], { cwd })];
        const [before, command] = [state(), guessBuildCommand(cwd, "bench")];
        fs.rmSync(path.join(cwd, "bench"));
        run("sh", ["-c", command], { cwd, env });
        assert.deepEqual(state(), before, command);
      });
    }
  });

  describe("for a Rust program", () => {
    requires("cargo");

    it("builds that very file, with its features and flags", () => {
      const manifest = '[package]\nname = "my-scan"\nversion = "0.1.0"\n';
      const main =
        'fn main() { print!("{} {} {}", cfg!(feature = "simd"), cfg!(feature = "slow"), cfg!(tuned)) }';
      const cwd = scratch({
        "Cargo.toml": `${manifest}[features]\ndefault = ["slow"]\nslow = []\nsimd = []\n[[bench]]\nname = "hot-loop"\nharness = false\n`,
        "src/main.rs": main,
        "benches/hot-loop.rs": main,
      });
      const options = { cwd, env: { ...process.env, CARGO_NET_OFFLINE: "true" } };
      run(
        "sh",
        [
          "-c",
          "RUSTFLAGS='--cfg tuned' cargo bench --no-run --bench hot-loop --no-default-features --features simd",
        ],
        options,
      );
      const bench = fs
        .readdirSync(path.join(cwd, "target/release/deps"))
        .find((name) => /^hot_loop-\w+$/.test(name));
      for (const program of ["target/release/my-scan", `target/release/deps/${bench}`]) {
        const command = guessBuildCommand(cwd, program);
        fs.rmSync(path.join(cwd, program));
        run("sh", ["-c", command], options);
        assert.equal(run(path.join(cwd, program), []), "true false true", command);
      }
    });
  });
});
