import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { EXAMPLE, ROOT, scratch } from "./support/files";
import { FOR_NPM } from "./support/setup";
import { requires, run } from "./support/tools";

const RECORDING = path.join(EXAMPLE, "recorded/perf.data");
const HOT_INSTRUCTION = /^ +\d+\.\d\d% +~?[\d.]+% +[0-9a-f]+ {2}\w+/m;

describe("from a fresh clone", function () {
  requires("git", "npm");
  this.timeout(600_000);
  let clone;
  // The variables that `npm test` sets would point the inner npm back at this folder.
  const env = Object.fromEntries(
    Object.entries({ ...process.env, ...FOR_NPM }).filter(
      ([name]) => !/^npm_(package|lifecycle|config_(local_|global_)?prefix)/.test(name),
    ),
  );

  before(() => {
    clone = scratch({}, "clone");
    const files = run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
      cwd: ROOT,
    }).split("\0");
    for (const file of files.filter((file) => file && fs.existsSync(path.join(ROOT, file))))
      fs.cpSync(path.join(ROOT, file), path.join(clone, file));
    run(
      "sh",
      [
        "-c",
        "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm test",
      ],
      { cwd: clone },
    );
  });

  function assertInstalls(specifier: string, flags: string[] = []) {
    const prefix = scratch({ "package.json": "{}" });
    run("npm", ["install", "--prefix", prefix, ...flags, specifier], { cwd: prefix, env });
    const asmheat = path.join(prefix, flags.includes("--global") ? "bin" : "node_modules/.bin", "asmheat");
    assert.match(run(asmheat, ["annotate", RECORDING], { cwd: prefix }), HOT_INSTRUCTION);
    assert.match(
      run(asmheat, ["report", RECORDING, "--format", "html"], { cwd: prefix }),
      /<style>[^]*\.histogram[^]*<script>[^]*Reset zoom/,
    );
  }

  describe("with perf and a compiler", () => {
    requires("perf", "gcc");
    it("npm run demo installs, builds and records", () => {
      assert.match(
        run("npm", ["run", "demo"], { cwd: clone, env }),
        /Recorded examples\/grid live[^]*; sum_by_columns in grid/,
      );
    });
  });

  it("the demo uses the bundled recording where it cannot record, and says so", () => {
    run("npm", ["run", "build"], { cwd: clone, env });
    const output = run("sh", ["-c", `PATH=/nowhere "${process.execPath}" scripts/demo.mjs 2>&1`], {
      cwd: clone,
    });
    assert.match(output, /Using a bundled recording[^]*; sum_by_columns in grid[^]*sum \+= mix\(cell\)/);
    assert.match(output, HOT_INSTRUCTION);
    assert.doesNotMatch(output, /note:/);
  });

  it("the command installs from npm pack's tarball", () => {
    const tarball = run("npm", ["pack", "--silent"], { cwd: clone, env }).trim().split("\n").at(-1);
    assertInstalls(path.join(clone, tarball), ["--global"]);
  });

  it("the command installs from a git URL", () => assertInstalls(`git+file://${clone}`));

  it("the command installs globally from a git URL", () =>
    assertInstalls(`git+file://${clone}`, ["--global"]));
});
