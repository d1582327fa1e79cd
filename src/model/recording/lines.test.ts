import { expect, test } from "vitest";
import { unfoldJson } from "./noise.js";
import { compareOutput, keepOutput, measureOutput } from "./outputs.js";

const RECORDED = Date.parse("2026-03-04T10:00:00Z");
const [ID, OTHER_ID, THIRD_ID] = ["0b0e7c1a", "ffffffff", "12345678"].map((id) => `${id}-1111-4222-8333-444455556666`);
const rulesAt = (now, zones = ["UTC", "UTC"]) => ({
  patterns: [],
  clocks: [RECORDED, Date.parse(now)],
  measured: { zones, areUsers: (was, now) => was === "ann" && now === "runner" },
});

/** Records `first`, measures it by `second`, and replays `third` a day later. */
async function replays(first, second, third, later = rulesAt("2026-03-05T12:00:00Z")) {
  const atOnce = rulesAt("2026-03-04T10:00:05Z");
  const noise = await measureOutput(first, { text: second, call: "" }, atOnce);
  const kept = await keepOutput({ of: "1", text: first, noise, call: "" }, atOnce);
  if ("difference" in (await compareOutput(kept, { text: second, call: "" }, atOnce))) return "not recorded";
  return "swaps" in (await compareOutput(kept, { text: third, call: "" }, later));
}
const inJson = (output) => unfoldJson(JSON.stringify({ exit_code: 0, output }));
const meter = (speed) =>
  `\r100    11  100    11    0     0   2750      0 --:--:-- --:--:-- --:--:-- ${String(speed).padStart(5)}`;
const long = (end) => `${"a line\n".repeat(5000)}${end}`;

test.each([
  ["# duration_ms 41.25", "# duration_ms 39.1", "# duration_ms 120"],
  ["* 1a2b3c4 (HEAD) First", "* 9999999 (HEAD) First", "* abcdef0 (HEAD) First"],
  [ID, OTHER_ID, THIRD_ID],
  ["in /x/out-a_B3-q.txt", "in /x/out-Zk9w.txt", "in /x/out--77x.txt"],
  ["   9 ms", "  10 ms", "1200 ms"],
  ["a 1\nb 2", "b 3\na 4", "b 5\na 6"],
  ["3 passed in 0.12s", "3 passed in 0.12s", "3 passed in 1.50s"],
  ["real\t0m1.003s", "real\t0m1.003s", "real\t0m1.011s"],
  ["took 250.00 ms", "took 251.00 ms", "took 900.00 ms"],
  ["Due: 2026-03-05", "Due: 2026-03-05", "Due: 2026-03-06"],
  ["Due: 2026-03-11", "Due: 2026-03-11", "Due: 2026-03-12"],
  ["at 2026-03-04 10:00:01", "at 2026-03-04 10:00:06", "at 2026-03-05 12:00:09"],
  ["at 1772618400", "at 1772618405", "at 1772712000"],
  ["out-20260304_100000.txt", "out-20260304_100005.txt", "out-20260305_120000.txt"],
  [`${meter(0)}body${meter(2750)}\n`, `${meter(0)}${meter(2750)}\nbody`, `body${meter(0)}${meter(1)}${meter(9)}\n`],
  ["added 1 package in 1s", "added 1 package in 867ms", "added 1 package in 12s"],
  ["2026-03-04T10_00_00_750Z.log", "2026-03-04T10_00_05_036Z.log", "2026-03-05T12_00_01_100Z.log"],
  ["by ann, not root", "by ann, not root", "by runner, not root"],
  [inJson("a\npid 12\n"), inJson("a\npid 13\n"), inJson("a\npid 7\n")],
  [long(`${ID} ok`), long(`${OTHER_ID} ok`), long(`${THIRD_ID} ok`)],
  ["/tmp/tmpabcdefgh", "/tmp/tmpa_1cdefg", "/tmp/tmp_b__defg"],
  ["key aB3-xY7", "key Qw1-zZ9", "key k_9xYz--"],
  ["127.0.0.1:4321", "127.0.0.1:4322", "127.0.0.1:55555"],
  ["at 10:00:01", "at 10:00:06", "at 9:15:00"],
  ["[04/Mar/2026 10:00:01] GET", "[04/Mar/2026 10:00:06] GET", "[05/Mar/2026 12:00:09] GET"],
  ["[04/Mar/2026:10:00:01 +0000]", "[04/Mar/2026:10:00:06 +0000]", "[05/Mar/2026:13:00:09 +0100]"],
  ["3/4/2026, 10:00:01 AM", "3/4/2026, 10:00:06 AM", "3/5/2026, 12:00:09 PM"],
  ["3/4/2026", "3/4/2026", "3/5/2026"],
  ["10:00:01 AM ready", "10:00:06 AM ready", "1:15:00 PM ready"],
  ["March 4, 2026 at 10:00 AM", "March 4, 2026 at 10:00 AM", "March 5, 2026 at 12:00 PM"],
  ["out_2026-03-04_10-00-01.txt", "out_2026-03-04_10-00-06.txt", "out_2026-03-05_12-00-09.txt"],
])("noise %#", async (...plays) => expect(await replays(...plays)).toBe(true));

test.each([
  ["mean time: 250.00 ms", "mean time: 250.00 ms", "mean time: 0.25 ms"],
  ["took 250 ms", "took 250 ms", "took 0.25 ms"],
  ["Due: 2026-03-05", "Due: 2026-03-05", "Due: 2026-03-04"],
  ["Due: 2026-03-04", "Due: 2026-03-04", "Due: 2026-03-06"],
  ["at 2026-03-04 10:00:01", "at 2026-03-04 10:00:06", "at 2026-03-05 15:00:09"],
  ["at 2026-03-04T10:00:01Z", "at 2026-03-04T10:00:06Z", "at 2026-03-04T12:00:09Z"],
  ["1250000 rows", "1250000 rows", "9900000 rows"],
  [ID, ID, OTHER_ID],
  [ID, OTHER_ID, "undefined"],
  ["1a2b3c4 First", "abcdef0 First", "None First"],
  ["17\n42", "18\n42", "19\n41"],
  ["3 of 4, pid 12", "3 of 4, pid 13", "2 of 4, pid 14"],
  ["pid 12", "pid 13", "pid none"],
  ["a\nb", "a\nb", "b\na"],
  ["by ann", "by ann", "by bob"],
  [inJson("3 ok\npid 12\n"), inJson("3 ok\npid 13\n"), inJson("2 ok\npid 7\n")],
  [long(`${ID} ok`), long(`${OTHER_ID} ok`), long(`${THIRD_ID} no`)],
  ["id aB3xY7", "id Qw1zZ9", "id undefined"],
  ["3/4/2026", "3/4/2026", "3/6/2026"],
  ["[04/Mar/2026 10:00:01]", "[04/Mar/2026 10:00:06]", "[05/Mar/2026 15:00:09]"],
  ["out_2026-03-04_10-00-01.txt", "out_2026-03-04_10-00-06.txt", "out_2026-03-06_12-00-09.txt"],
])("a change %#", async (...plays) => expect(await replays(...plays)).toBe(false));

test.each([
  ["test passed", "test failed"],
  ["Exit code 1", "Exit code 2"],
  ["made", "made\nwarning: it was there"],
])("%j against %j is no noise, even between the two plays", async (first, second) =>
  expect(await replays(first, second, first)).toBe("not recorded"),
);

test.each(['{"stars":3}', "a line\nand 2 more\n", "HTTP/1.1 200 OK\r\n\r\nfine"])(
  "%j is compared wherever it cuts a line of curl's meter",
  async (body) => {
    const header = `  % Total    % Received % Xferd  Average Speed   Time    Time     Time  Current
                                 Dload  Upload   Total   Spent    Left  Speed\n`;
    const cut = (text, at) => `${header}${meter(0)}${meter(9).slice(0, at)}${text}${meter(9).slice(at)}\n`;
    for (let at = 1; at < meter(9).length; at++) {
      expect(await replays(cut(body, 0), cut(body, at), cut(body, 80 - at)), `at ${at}`).toBe(true);
      expect(await replays(cut(body, 0), cut(body, 0), cut(body.replace(/\d/, "7"), at)), `at ${at}`).toBe(false);
    }
  },
);

const NAMES = ["V1StGXR8_Z5jdHi6B-myT", "Uakgb5m9g0JDMbcJqLJ3x", "-8f2kQ--x7_Lp0aZ4bN1_"];
test.each<(name: string, value: number, pid: number) => string>([
  (name, value) => JSON.stringify({ id: name, total: value, request: name }),
  (name, value, pid) => `${name},${value},${pid}`,
  (name, value) => `https://shop/pay?state=${name}&amount=${value}&nonce=${name}`,
  (name, value) => `/jobs/${name}/${value}/${name}`,
  (name, value) => `${name}:${value}:found`,
  (_, value, pid) => `${pid}:${value}: ready`,
  (_, value, pid) => `1.${value}.${pid}`,
])("a value that lies between two noisy ones is still compared %#", async (print) => {
  const [first, second] = [print(NAMES[0], 42, 701), print(NAMES[1], 42, 702)];
  expect(await replays(first, second, print(NAMES[2], 42, 9))).toBe(true);
  expect(await replays(first, second, print(NAMES[2], 41, 9))).toBe(false);
});

test("the folders of Codex's own sandbox are not compared, and only for Codex", async () => {
  const list = (...names) => names.map((name) => `dr-xr-xr-x 2 root root 40 Mar  4 10:00 ${name}`).join("\n");
  const compare = (call, ...names) =>
    compareOutput(
      { of: "1", text: list(".codex", "src") },
      { text: list(...names), call: JSON.stringify({ call }) },
      rulesAt("2026-03-05T12:00:00Z"),
    );
  expect(await compare("exec_command", ".agents", ".aws", ".codex", ".git", "src")).toHaveProperty("swaps");
  expect(await compare("exec_command", ".codex", ".other", "src")).toHaveProperty("difference");
  expect(await compare("Bash", ".codex", ".git", "src")).toHaveProperty("difference");
});

test("a date follows the zone of each machine", async () => {
  const inTokyo = rulesAt("2026-03-05T20:00:00Z", ["UTC", "Asia/Tokyo"]);
  expect(await replays("2026-03-04", "2026-03-04", "2026-03-06", inTokyo)).toBe(true);
  expect(await replays("2026-03-04", "2026-03-04", "2026-03-07", inTokyo)).toBe(false);
});
