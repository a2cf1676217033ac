import { fires, staysQuiet } from "../check";

const RULE = "software-crc";
const CORE = "neoverse-n1";

function tableOf(polynomial: number) {
  const step = (crc: number) => (crc >>> 1) ^ (crc & 1 ? polynomial : 0);
  const entries = Array.from({ length: 256 }, (_, index) => Array(8).fill(0).reduce(step, index));
  return `\n---\n.p2align 2; table: .word ${entries.join()}`;
}

describe(RULE, () => {
  const loop = (shift: string) =>
    `1: ldrb w4, [x1], #1; eor w4, w4, w0; uxtb w4, w4; ldr w4, [x3, w4, uxtw #2]; eor w0, w4, w0, ${shift}; subs x2, x2, #1; b.ne 1b; ret`;

  it("gives conditional advice on a table that it cannot read", () =>
    fires(RULE, CORE, loop("lsr #8"), {
      at: "ldr w4, [x3, w4, uxtw #2]",
      says: /If the polynomial is CRC-32's.*`crc32x`.*`crc32cx`/,
    }));

  it("tells the polynomial from the table", async () => {
    const withTable = (polynomial: number) => `adr x3, table; ${loop("lsr #8")}${tableOf(polynomial)}`;
    await fires(RULE, CORE, withTable(0xedb88320), { says: /computes CRC-32 from.*`crc32x`/ });
    await fires(RULE, CORE, withTable(0x82f63b78), { says: /computes CRC-32C from.*`crc32cx`/ });
    await staysQuiet(RULE, CORE, withTable(0xeb31d82e));
  });

  it("is quiet where the rest is shifted another way", () => staysQuiet(RULE, CORE, loop("lsr #7")));

  it("is quiet on a fallback beside the instructions", () =>
    staysQuiet(RULE, CORE, `cbz w5, 1f; crc32b w0, w0, w1; ret; ${loop("lsr #8")}`));
});
