// Remakes the small recordings of .NET and the JVM that the quick tests read. Run it as root, with tsx, on x86-64.
// Each jitdump is cut down to the code that has samples, and the bytes of the runtimes' own code are blanked.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const ROOT = path.resolve(__dirname, "..");
const PROJECTS = path.join(ROOT, "test/fixtures/projects");
const FOLDER = "/tmp/asmheat-example";
const AGENT = path.join(ROOT, "server/measure/capture/jvm/jvm-agent-x86_64.so");
const [HEADER_SIZE, LOAD_RECORD, ADDRESS_OFFSET, SIZE_OFFSET] = [40, 0, 32, 40];

const RUNTIMES = {
  java: {
    build: `javac -g -d out ${PROJECTS}/java/src/main/java/tally/*.java && cp ${AGENT} agent.so`,
    run: `java -agentpath:${FOLDER}/agent.so=${FOLDER} -XX:+PreserveFramePointer -cp out tally.Report 5000`,
  },
  dotnet: {
    build: `cp ${PROJECTS}/dotnet/Report/* . && dotnet build -c Release -o out --disable-build-servers`,
    run: `env DOTNET_PerfMapEnabled=2 DOTNET_PerfMapStubGranularity=2 DOTNET_PerfMapJitDumpPath=${FOLDER} dotnet out/Report.dll 5000`,
  },
};

function shell(script: string): string {
  return execFileSync("sh", ["-ec", script], { cwd: FOLDER, encoding: "utf8" });
}

function trimmed(dump: Buffer, sampled: bigint[]): Buffer {
  const kept = [dump.subarray(0, HEADER_SIZE)];
  let before: Buffer[] = [];
  for (let at = HEADER_SIZE; at < dump.length; at += dump.readUInt32LE(at + 4)) {
    const record = dump.subarray(at, at + dump.readUInt32LE(at + 4));
    before.push(record);
    if (record.readUInt32LE(0) !== LOAD_RECORD) continue;
    const [start, size] = [record.readBigUInt64LE(ADDRESS_OFFSET), record.readBigUInt64LE(SIZE_OFFSET)];
    const isOurs = /Ltally\/|Tally\./.test(record.toString("latin1", 0, record.length - Number(size)));
    if (!isOurs) record.fill(0, record.length - Number(size));
    if (isOurs || sampled.some((address) => start <= address && address < start + size)) kept.push(...before);
    before = [];
  }
  return Buffer.concat(kept);
}

for (const [name, { build, run }] of Object.entries(RUNTIMES)) {
  const to = path.join(ROOT, "test/fixtures/runtimes", name);
  fs.rmSync(to, { recursive: true, force: true });
  for (const folder of [FOLDER, to]) fs.mkdirSync(folder, { recursive: true });
  shell(build);
  shell(
    `unshare --uts sh -c 'hostname example && exec "$@"' - perf record -N --no-bpf-event -k mono -F 1997 -e cpu-clock:u -o perf.data -- ${run}`,
  );
  const sampled = shell("perf script -F ip")
    .trim()
    .split(/\s+/)
    .map((digits) => BigInt(`0x${digits}`));
  const [dump] = fs.readdirSync(FOLDER).filter((file) => file.endsWith(".dump"));
  fs.writeFileSync(path.join(to, dump), trimmed(fs.readFileSync(path.join(FOLDER, dump)), sampled));
  fs.writeFileSync(path.join(to, "perf.data"), fs.readFileSync(path.join(FOLDER, "perf.data")));
  fs.rmSync(FOLDER, { recursive: true });
}
