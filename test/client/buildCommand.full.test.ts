import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { guessBuildCommand } from "../../src/targets/buildCommand";
import { scratch } from "../support/files";
import { requires, run } from "../support/tools";
import { LIBRARY, MAIN, MODULE } from "./goProject";

const filesIn = (folder) => fs.readdirSync(folder, { recursive: true }).sort();

describe("the build command on offer, when it is run", () => {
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
