import { expect, test } from "vitest";
import { manyCases, storedRun, trials } from "../../../e2e/support/stored-runs.js";
import { againstVerdict } from "../../verdict/against.js";
import { lift } from "../../verdict/lift.js";
import { renderAgainst } from "./against-text.js";

const against = (cases, confirm, info) =>
  againstVerdict(storedRun(cases, { against: { ref: "main", margin: 10, confirm }, ...info }).result);
const gains = { ...manyCases(4, () => "FFF", "/old_skill"), ...manyCases(4, () => "PPP") };
const withFresh = (first, fresh) => [...trials(first), ...trials(fresh, { confirm: true })];

test("the report names the broken case that gains had hidden, with its fresh trials", () => {
  const caught = against({ ...gains, "x/old_skill": withFresh("PPP", "PPPPPP"), x: withFresh("FFF", "FFFFFF") });
  expect(caught).toMatchObject({ verdict: "regressed", passed: false, pass_rate: { old: { valid: 15 } } });
  expect(renderAgainst(JSON.parse(JSON.stringify(caught)))).toMatch(
    /x \(9\/9 → 0\/9\).*x +3\/3 → 0\/3 +fresh trials 6\/6 → 0\/6/s,
  );
});

test("times are compared only between trials that ran side by side", () => {
  const side = (duration_ms, reused_from, suffix) =>
    manyCases(8, () => trials("PPP", { duration_ms, reused_from }), suffix);
  const old = side(3000, "iteration-1", "/old_skill");
  const apart = against({ ...old, ...side(1000) });
  expect([apart.measures.duration_ms.ratio, apart.measures.tokens.ratio]).toEqual([null, 1]);
  expect(renderAgainst(apart)).not.toMatch(/faster|NaN|null/);
  expect(renderAgainst(against({ ...old, ...side(1000, "iteration-1") }))).toContain("faster");
});

test("fresh trials clear a case that fell by chance", () => {
  const cleared = against({ ...gains, "x/old_skill": withFresh("PPP", "PPF"), x: withFresh("FFF", "FPP") });
  expect(cleared).toMatchObject({ verdict: "improved", passed: true, broken: [] });
  expect(renderAgainst(cleared)).toContain("Fresh trials on 1 case do not confirm a drop.");
});

test("a fall that could not be settled, and a partial run, do not pass", () => {
  const blind = against({ ...gains, "x/old_skill": withFresh("PPP", "RR"), x: withFresh("PFF", "RR") });
  expect(blind.failures).toEqual([expect.stringMatching(/too few valid trials.*: x$/)]);
  expect(against(gains, undefined, { unfinished: [{}] }).failures).toEqual(["the run is partial"]);
});

test("where few cases moved, lift rests on their repeats, or says that it cannot be tested", () => {
  const of = (without, withSkill) => lift(storedRun({ "a/without_skill": without, a: withSkill }).result);
  expect(of("FFFFF", "PPPPP")).toMatchObject({ significant: true, p_value: expect.closeTo(1 / 252, 9) });
  expect(of("F", "P")).toMatchObject({ significant: false, too_few: true });
  expect(of("FFPP", "PFPP")).toMatchObject({ significant: false, too_few: false });
});

test("one failed trial in a fifth case does not turn a lift that the repeats show into noise", () => {
  const of = (without, withSkill, fifth) =>
    lift(
      storedRun({
        ...manyCases(4, () => without, "/without_skill"),
        ...manyCases(4, () => withSkill),
        "e/without_skill": withSkill,
        e: fifth,
      }).result,
    );
  expect(of("FFF", "PPP", "PPF")).toMatchObject({ significant: true });
  expect(of("FFF", "PPP", "PPF").p_value).toBeLessThan(0.001);
  expect(of("F", "P", "F")).toMatchObject({ significant: false, p_value: 6 / 32 });
});

test("lift is tested over cases, and names those that the skill does not help", () => {
  const helped = { ...manyCases(7, () => "FF", "/without_skill"), ...manyCases(7, () => "PP") };
  const others = { easy: ["PP", "PP"], hard: ["FF", "FF"], hurt: ["PP", "PF"], unknown: ["RR", "PP"] };
  for (const [id, [without, withSkill]] of Object.entries(others))
    Object.assign(helped, { [`${id}/without_skill`]: without, [id]: withSkill });
  const found = lift(storedRun(helped).result);
  expect(found).toMatchObject({
    cases: 10,
    p_value: 2 / 256,
    significant: true,
    no_benefit: ["easy"],
    worse: ["hurt"],
  });
  expect([found.delta, found.p_value]).toEqual([expect.closeTo(0.65), expect.closeTo(0.0078, 4)]);
  expect(lift(storedRun({ a: "P" }).result)).toBeUndefined();
});
