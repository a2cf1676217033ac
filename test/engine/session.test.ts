import assert from "node:assert/strict";
import path from "node:path";
import { DEFAULT_VIEW } from "../../server/api/profile";
import { Session } from "../../server/engine/session";
import { plantSkid } from "../support/plantedSkid";

/** The path to each part of `value` that is no number, text, array, map or plain object. */
function liveParts(value, where = "", seen = new Set()): string[] {
  if (typeof value === "function") return [where];
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value) || seen.has(value)) return [];
  seen.add(value);
  if (![Object, Array, Map].includes(value.constructor)) return [`${where} (${value.constructor?.name})`];
  const entries = value instanceof Map ? [...value].flat().entries() : Object.entries(value);
  return [...entries].flatMap(([key, part]) => liveParts(part, `${where}.${key}`, seen));
}

describe("a session, on a synthetic recording", () => {
  let planted, session, id;
  before(() => (planted = plantSkid()));
  beforeEach(async () => {
    session = await Session.open({ path: planted.recording });
    ({ id } = session.findFunction(undefined).function);
  });
  afterEach(() => session.close());

  it("answers in plain values, which hold nothing of the engine", async () => {
    const source = path.join(planted.folder, "grid.c");
    const baseline = await Session.open({ path: planted.record("half.data", { scale: 10 }) });
    const answers = {
      top: session.top(),
      listing: await session.listing(id, DEFAULT_VIEW),
      instruction: await session.instruction(id, 0, DEFAULT_VIEW),
      overview: await session.overview(DEFAULT_VIEW, { limit: 5, listed: 1 }),
      heat: await session.sourceHeat(source, DEFAULT_VIEW),
      functions: session.sourceFunctions(source, DEFAULT_VIEW),
      comparison: await (await session.compareWith(baseline, {})).report({}),
    };
    baseline.close();
    assert.ok(answers.listing.analysis.findings.length > 0);
    assert.deepEqual(liveParts(answers), []);
  });

  it("keeps what it worked out for one view from showing in another", async () => {
    const rulesIn = async (view) =>
      (await session.listing(id, { ...DEFAULT_VIEW, ...view })).analysis.findings.map(({ rule }) => rule);
    const all = await rulesIn({});
    assert.ok(all.includes("missing-load"));
    assert.deepEqual(
      await rulesIn({ disabledRules: ["missing-load"] }),
      all.filter((rule) => rule !== "missing-load"),
    );
    await rulesIn({ core: "cortex-a55" });
    assert.deepEqual(await rulesIn({}), all);
  });
});
