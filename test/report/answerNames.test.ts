import assert from "node:assert/strict";
import { accumulatorIn, arrayIn, conditionIn, divisorIn } from "../../server/report/explain/names";

describe("the names in a fix", () => {
  const CASES = [
    [divisorIn, "total += keys[i] % buckets; // 50% of them", "buckets"],
    [divisorIn, "let slot = hash % self.größe;", "self.größe"],
    [divisorIn, "x = a / grid->width + b % height;", undefined],
    [divisorIn, "x = a % table.size();", undefined],
    [divisorIn, "x = a / (b + c);", undefined],
    [divisorIn, "x = a / n as u64;", "n"],
    [accumulatorIn, "energy += m[i] * v[i];", "energy"],
    [accumulatorIn, "for (i = 0; i < n; i += 2) sum += a[i];", undefined],
    [accumulatorIn, "out[row] += a[i];", undefined],
    [conditionIn, "if (v < limit(k)) low[l++] = v;", "v < limit(k)"],
    [conditionIn, "if a[i] < b[j] {", "a[i] < b[j]"],
    [conditionIn, "if (a) x++; else if (b) y++;", undefined],
    [arrayIn, "sum += grid[row][column];", "grid"],
    [arrayIn, "sum += table[index[i]];", undefined],
    [arrayIn, "", undefined],
  ] as const;

  it("are given only where the line has one candidate", () => {
    for (const [find, sourceText, name] of CASES)
      assert.equal(find({ sourceText }), name && `\`${name}\``, sourceText);
  });
});
