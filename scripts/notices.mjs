// Prints THIRD-PARTY-NOTICES.md: the licence of every package that ends up in the bundles.

import fs from "node:fs";
import path from "node:path";
import { bundle } from "./build.mjs";

const INTRODUCTION = `# Third-party notices

asmheat's bundles include the packages below. \`npm run notices\` writes this file.

Their WebAssembly files hold further work:

- \`capstone.wasm\` is the Capstone disassembler (BSD-3-Clause, Copyright (c) 2013, COSEINC; designed and
  implemented by Nguyen Anh Quynh). Capstone derives from LLVM (University of Illinois/NCSA Open Source
  License, Copyright (c) 2003-2013 University of Illinois at Urbana-Champaign), and is built with Emscripten (MIT).
- \`index_bg.wasm\` is built from Rust crates that include \`cpp_demangle\` and \`rustc-demangle\` (each MIT or Apache-2.0).

Two sets of tables hold figures from other people's work. The Apache License 2.0 is given in full below.

- The event codes, CPU ids and top-down formulas for Arm's cores come from Arm's Telemetry Solution (Apache-2.0,
  Copyright 2022-2025 Arm Ltd.). They are a selection, in a form of our own.
- The latencies and pipes in the core tables are derived from the scheduling models of LLVM 19 and 22 (Apache-2.0 WITH
  LLVM-exception, by the LLVM Project). Those of the Cortex-A53 follow the timings that ocxtal/insn_bench_aarch64 publishes.
`;

const inputs = (await bundle({ write: false })).flatMap(({ metafile }) => Object.keys(metafile.inputs));
const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));

const sections = [...folders].map((folder) => {
  const { name, version, license } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  const files = fs.readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  // Where there is a choice of licence, we take MIT.
  const file = files.find((name) => /mit/i.test(name)) ?? files[0];
  const text = fs.readFileSync(path.join(folder, file), "utf8").replaceAll("\r", "").trim();
  return `## ${name} ${version} (${license})\n\n\`\`\`text\n${text}\n\`\`\`\n`;
});
process.stdout.write([INTRODUCTION, ...new Set(sections.sort())].join("\n"));
