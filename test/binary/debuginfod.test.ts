import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { walkFiles } from "../../server/base/walk";
import { openProfile } from "../../server/measure/runs/openProfile";
import { ElfFile } from "../../server/read/binary/elf";
import { copyOfExample, scratch } from "../support/files";
import { mmap, sample, syntheticRecording } from "../support/synthetic";
import { codesOf, requires, run, startAsmheat } from "../support/tools";

describe("debuginfod, against a server on loopback", () => {
  requires("gcc", "objcopy", "dwz");
  let folder, recording, buildId, server, url, cache, requests, answer, served;

  before(async () => {
    folder = copyOfExample();
    const script = `gcc -g -O2 -fdebug-prefix-map="$PWD=/built/é x" grid.c -o full && cp full twin && gcc -g grid.c -o other
      dwz -m common -M /built/common full twin && objcopy --only-keep-debug full debug && objcopy --strip-all full stripped`;
    run("sh", ["-ec", script], { cwd: folder });
    const [elf, common] = ["full", "common"].map((name) => ElfFile.tryOpen(path.join(folder, name)));
    buildId = elf.buildId;
    served = {
      [`/buildid/${buildId}/executable`]: "stripped",
      [`/buildid/${buildId}/debuginfo`]: "debug",
      [`/buildid/${common.buildId}/debuginfo`]: "common",
      [`/buildid/${buildId}/source/built/%C3%A9%20x/grid.c`]: "grid.c",
      [`/buildid/${buildId}/source/built/%C3%A9%20x/mix.h`]: "mix.h",
    };
    const { offset, size } = elf.section(".text");
    const records = [
      mmap({ start: 0, size: 0x10000, path: "/gone/grid", buildId }),
      mmap({ start: 0x10000, size: 0x10000, path: "/gone/cold.so", buildId: "ab".repeat(20) }),
      sample({ address: 0x10000 }),
      ...Array.from({ length: size }, (_, index) => sample({ address: offset + index })),
    ];
    recording = path.join(scratch({ "perf.data": syntheticRecording(records) }), "perf.data");
    for (const file of [elf, common]) file.close();
    server = http.createServer((request, response) => {
      requests.push(request.url);
      answer(response, request.url);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  });
  after(() => server?.close().closeAllConnections());
  beforeEach(() => ([cache, requests, answer] = [scratch(), [], honestly]));

  const bytesOf = (name) => fs.readFileSync(path.join(folder, name));
  function honestly(response, resource) {
    if (served[resource]) response.end(bytesOf(served[resource]));
    else response.writeHead(404).end();
  }
  async function view(args, env = {}) {
    const settings = { XDG_CACHE_HOME: cache, DEBUGINFOD_URLS: url, ...env };
    const options = { cwd: cache, env: { ...process.env, ...settings } };
    return (await startAsmheat([...args, recording], options).result).stdout;
  }
  const top = async (env = {}) => JSON.parse(await view(["top", "--json"], env));
  const hasNames = ({ functions }) => functions.some(({ name }) => name === "fill");

  it("fetches a hot module's code, debug info, shared file and sources, once, and nothing for a cold one", async () => {
    const listing = await view(["annotate", "-f", "mix"]);
    assert.match(listing, /mix\.h:6 +value \*= 0x2c1b3c6dU;/);
    assert.deepEqual(requests.toSorted(), Object.keys(served).sort());
    assert.equal(await view(["annotate", "-f", "mix"]), listing);
    assert.equal(requests.length, Object.keys(served).length);
  });

  it("asks nothing unless it is configured, but reads the cache of other clients", async () => {
    assert.ok(!hasNames(await top({ DEBUGINFOD_URLS: "" })));
    fs.cpSync(path.join(folder, "stripped"), path.join(cache, "debuginfod_client", buildId, "executable"));
    fs.cpSync(path.join(folder, "debug"), path.join(cache, "debuginfod_client", buildId, "debuginfo"));
    assert.ok(hasNames(await top({ DEBUGINFOD_URLS: "" })));
    assert.deepEqual(requests, []);
  });

  const repeatedly = (bytes) => (response) => {
    const timer = setInterval(() => response.write(Buffer.alloc(bytes)), 10);
    response.on("close", () => clearInterval(timer));
  };
  const impatient = { DEBUGINFOD_TIMEOUT: "0.3" };
  for (const [fault, behaviour, message, env] of [
    ["sends another build", (response) => response.end(bytesOf("other")), /sent something else/],
    [
      "sends a debug file for the program",
      (response) => response.end(bytesOf("debug")),
      /sent something else/,
    ],
    ["fails", (response) => response.writeHead(503).end(), /status 503/],
    [
      "hangs up",
      (response) => response.write(bytesOf("full"), () => response.destroy()),
      /^Cannot fetch grid from/,
    ],
    ["never answers", () => undefined, /DEBUGINFOD_TIMEOUT/, impatient],
    ["drips", repeatedly(1), /DEBUGINFOD_TIMEOUT/, impatient],
    [
      "never ends",
      repeatedly(2 ** 18),
      /over the limit of 1\.0 MiB/,
      { DEBUGINFOD_MAXSIZE: String(2 ** 20) },
    ],
  ] as const) {
    it(`names a server that ${fault}, and keeps nothing from it`, async () => {
      answer = behaviour;
      const result = await top(env);
      assert.match(result.problems.find(({ code }) => code === "debuginfod-failed").message, message);
      assert.ok(codesOf(result).includes("binary-missing"));
      assert.deepEqual([...walkFiles(cache)], []);
    });
  }

  it("gives up on a broken server, and goes on to the next", async () => {
    answer = (response, resource) =>
      resource.startsWith("/broken") ? response.destroy() : honestly(response, resource);
    const result = await top({ DEBUGINFOD_URLS: `${url}/broken ${url}/` });
    assert.ok(hasNames(result));
    assert.equal(requests.filter((resource) => resource.startsWith("/broken")).length, 1);
  });

  it("shows progress, and can be cancelled", async () => {
    answer = (response) => response.writeHead(200, { "content-length": 1000 }).write(Buffer.alloc(250));
    const [stop, fractions, saved] = [new AbortController(), [], { ...process.env }];
    const report = (message, fraction) => {
      if (message === "Fetching grid" && fractions.push(fraction)) stop.abort();
    };
    Object.assign(process.env, { XDG_CACHE_HOME: cache, DEBUGINFOD_URLS: url });
    const opening = openProfile(recording, {}, { signal: stop.signal, report });
    await assert.rejects(
      opening.finally(() => Object.assign(process.env, saved)),
      { name: "AbortError" },
    );
    assert.deepEqual([fractions, [...walkFiles(cache)]], [[0.25], []]);
  });
});
