/** Markup for HTML, XML and Markdown, each of which would show if it were obeyed. */
export const MARKUP =
  '</script></pre></title><script>window.ran=1</script><img src="x.png" onerror="window.ran=1">' +
  '"><a href="javascript:window.ran=1">]]><skipped/>&amp; {{7}} ``` | [x](y) **b**';

/** Colour, a window title, a cleared screen, NUL, backspace, a bidi override and a lone surrogate. */
const CONTROLS = "\u001b[31mred\u001b[0m\u001b]0;title\u0007\u001b[2J\u0000\u0008\u202eevil\ud800";

export const HOSTILE = `${MARKUP} ${CONTROLS}`;

/** No report may hold one of these. */
export const RAW_CONTROL = /[^\P{Cc}\t\n]|\u202e/u;

export function hostileGrading() {
  return {
    ...{ status: "FAIL", turns_executed: 1, turns_total: 1 },
    assertion_results: [
      { text: HOSTILE, passed: false, evidence: HOSTILE, expected: HOSTILE, actual: `\n::error::${HOSTILE}` },
      { text: "a second check", passed: true, evidence: HOSTILE },
    ],
    summary: { passed: 1, failed: 1, total: 2, pass_rate: 0.5 },
  };
}

/** For `storedRun`: hostile text in every place that a suite, an agent or a server can fill. */
export function hostileCases(trials) {
  const text = { title: HOSTILE, prompt: HOSTILE };
  const phases = { setup_ms: 1, engine_start_ms: 1, model_ms: 1, builtin_tools_ms: 0, grading_ms: 0 };
  const failed = {
    ...{ dir: "fails", response: HOSTILE, grading: hostileGrading(), warnings: [HOSTILE], denied_tools: [HOSTILE] },
    changed_files: [{ path: HOSTILE, change: "added", bytes: 1, stored: true }],
    ...{ slot: 1, end_time: "2026-03-01T09:00:30Z" },
  };
  return {
    fails: { ...text, trials: trials("FP", failed) },
    "fails/without_skill": { ...text, trials: trials("FF", failed) },
    '<img src=x onerror="window.ran=1">': "P",
    stalls: trials("T", { error: `${HOSTILE}\n::error::x`, phases: { ...phases, tools_ms: { [HOSTILE]: 9000 } } }),
    skipped: trials("S", { skip_reason: HOSTILE }),
  };
}
