import { expect, onTestFinished, test, vi } from "vitest";
import { loadWritten } from "../../e2e/support/suites.js";

const NAME = "a".repeat(100);
const STARS = `${"*a".repeat(11)}*b`;

test.each([
  ["a case filter", () => loadWritten({}, { id: NAME }, {}, { include: [STARS] })],
  ["a case filter with a repeated group", () => loadWritten({}, { id: NAME }, {}, { exclude: ["(a+)+b"] })],
  ["cases.files", () => loadWritten({ cases: { files: [STARS] } }, {}, { [NAME]: "" })],
  ["depends_on", () => loadWritten({ depends_on: [STARS] }, {}, { [NAME]: "" })],
  ["skills", () => loadWritten({ skills: [{ path: STARS }] }, {}, { [NAME]: "" })],
])("a glob that would never end is ended at the deadline in %s", (_, load) => {
  vi.stubEnv("SKILL_UP_CHECK_SECONDS", "0.2");
  onTestFinished(() => vi.unstubAllEnvs());
  expect(load).toThrow(/matching the glob ".*b" was ended after 0.2 s/);
});

test("a glob with many stars that is quick still matches", () => {
  const { first } = loadWritten({}, { id: "a-b-c-d-e" }, {}, { include: ["*-*-*-*-*"] });
  expect(first.id).toBe("a-b-c-d-e");
});
