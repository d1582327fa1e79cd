import { shortPath } from "../base/errors/problems.js";
import { plural } from "../base/text/printable.js";
import { vetOldSuite } from "../plan/consent/index.js";
import { forecastTrials, listFirstTrials } from "../plan/forecast.js";
import { withPlans } from "../plan/index.js";
import { type Request, resolveComparison } from "../plan/request.js";
import type { Target } from "../plan/targets.js";
import { withForecast } from "../report/describe/forecast.js";
import type { Forecast } from "../store/results/events.js";
import { sumKnown } from "../store/results/usage.js";
import { sum } from "../verdict/stats/describe.js";

const OLD_CASES = "A case that the edit changes or deletes is also played as it was, which is not counted here.\n";

interface Preview {
  target: Target;
  trials: ReturnType<typeof listFirstTrials>;
}

/** The text of `--dry-run`. It opens the engines and plans only if the flags can leave cases out. */
export async function describePlans(targets: Target[], request: Request, iterations: number): Promise<string> {
  const { mode, choices } = request;
  const isWhole = mode !== "changed" && mode !== "resume" && !choices.shard && choices.since === undefined;
  const describe = (previews: Preview[]): string =>
    previews.map((preview) => describeCases(preview, isWhole)).join("") + describeTotal(previews, iterations);
  const more = choices.against === undefined || choices.acceptCaseEdits ? "" : OLD_CASES;
  if (isWhole) return describe(targets.map((target) => ({ target, trials: listFirstTrials(target) }))) + more;
  return withPlans(
    targets,
    request,
    async ({ plans, unchanged }) =>
      describe([
        ...plans.map(({ players, pending }) => ({
          target: players,
          trials: pending.map(({ entry }) => entry.identity),
        })),
        ...unchanged.map((target) => ({ target, trials: [] })),
      ]),
    vetOldSuite,
  );
}

function describeCases({ target: { suite, engineLabel }, trials }: Preview, isWhole: boolean): string {
  const pending = new Set(trials.map(({ case_id }) => case_id));
  const ids = suite.cases.filter(({ id }) => pending.has(id)).map(({ id }) => `  ${id}\n`);
  const count = `${isWhole ? "have" : `run ${ids.length} of`} ${plural(suite.cases.length, "case")}`;
  const run = engineLabel ? `A run on ${engineLabel}` : "A run";
  return `${shortPath(suite.file)} is valid. ${run} would ${count}${ids.length > 0 ? ":" : "."}\n${ids.join("")}`;
}

function describeTotal(previews: Preview[], iterations: number): string {
  const busy = previews.filter(({ trials }) => trials.length > 0);
  if (busy.length === 0) return "";
  const forecasts = busy.map(({ target, trials }) => forecastTrials(target, trials));
  const total = (key: keyof Forecast): number | undefined => {
    const known = sumKnown(forecasts.map((forecast) => forecast[key]));
    return known === undefined ? undefined : known * iterations;
  };
  const count = plural(sum(busy.map(({ trials }) => trials.length)) * iterations, "trial");
  const inRounds = busy.some(({ target }) => resolveComparison(target.choices)?.adaptive);
  const likely = { cost_usd: total("cost_usd"), duration_ms: total("duration_ms") };
  // With no cost at all, the time is all that is claimed.
  const claimed = likely.cost_usd === undefined ? "duration_ms" : "cost_usd";
  const unknown = forecasts.filter((forecast) => forecast[claimed] === undefined).length;
  const text = withForecast(inRounds ? `${count} in the first round` : count, likely);
  if (unknown === busy.length) return `${text}. No stored run tells their cost or time.\n`;
  return `${text}${unknown > 0 ? `, besides ${plural(unknown, "run")} of which no stored run tells` : ""}.\n`;
}
