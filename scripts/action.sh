#!/usr/bin/env bash
# The body of action.yml.
set -euo pipefail
# The agent inherits the environment, and these are not for it.
export -n COMMAND SUITE ARGS OUTPUT_DIR CONFIRM ACCEPT_EDITS BASE HEAD_SHA SINCE MATRIX REPLAY FROM_FORK REQUIRE_LIVE REQUIRE_SUITE KEEP_RUNS
export -n AGAINST_BASE COMMENT

# GitHub drops a step summary of more than 1 MiB.
SUMMARY_BYTES=1000000

cli=(node "$(dirname "$0")/../dist/cli.js")
git=(git -C "$([ -d "$SUITE" ] && echo "$SUITE" || dirname "$SUITE")")
read -r -d '' -a extra <<<"$ARGS" || true
args=(--output-dir "$OUTPUT_DIR" --format "junit,html,markdown")

# The folder may hold earlier runs, restored from a cache for --changed.
mkdir -p "$OUTPUT_DIR"
started=$(mktemp)
log=$(mktemp)
trap 'rm -f "$started" "$log"' EXIT

# Written first, so that a comment never keeps an earlier verdict after a failure.
verdict=$(mktemp "${RUNNER_TEMP:-${TMPDIR:-/tmp}}/skill-up-verdict.XXXXXX")
echo "## ❌ skill-up did not finish: see the job's log" >"$verdict"
printf 'verdict=%s\nresults=%s\n' "$verdict" "$OUTPUT_DIR" >>"$GITHUB_OUTPUT"

# Makes the text on stdin the verdict. It is indented, so that Markdown reads none of it.
report_refusal() {
  { printf '## ❌ skill-up did not finish\n\n'; tail -n 20 | tr '\r' ' ' | sed 's/^/    /'; } |
    tee "$verdict" >>"$GITHUB_STEP_SUMMARY"
}

refuse() {
  echo "$1" >&2
  echo "$1" | report_refusal
  exit 2
}

require_one_of() {
  [[ $2 =~ ^($3)$ ]] || refuse "The input $1 must be one of: ${3//|/, }."
}

is_shallow() {
  [ "$("${git[@]}" rev-parse --is-shallow-repository)" = true ]
}

# Prints a name by which the checkout knows the ref, which it fetches if need be.
fetch_ref() {
  if "${git[@]}" cat-file -e --end-of-options "$1^{commit}" 2>/dev/null; then
    echo "$1"
  else
    # A depth would cut the history of a full clone, which later steps may need.
    local depth=()
    ! is_shallow || depth=(--depth=1)
    "${git[@]}" fetch --no-tags ${depth[@]+"${depth[@]}"} -- origin "${1#origin/}" >&2 && "${git[@]}" rev-parse FETCH_HEAD
  fi
}

# Prints the commit from which the checkout differs by the pull request alone. The event's base may be an older one.
find_base() {
  local first second
  # Only the commit's own text names its parents in a shallow checkout.
  read -r -d '' first second < <("${git[@]}" cat-file commit HEAD | sed -n '/^$/q; s/^parent //p') || true
  if [ -n "$second" ] && [ "$second" = "${HEAD_SHA:-$second}" ]; then
    fetch_ref "$first"
    return
  fi
  ! is_shallow || "${git[@]}" fetch --no-tags --unshallow -- origin "$("${git[@]}" rev-parse HEAD)" >&2 || return
  # Otherwise nothing would differ from the base, and the check would pass.
  "${git[@]}" merge-base --is-ancestor "${HEAD_SHA:-HEAD}" HEAD 2>/dev/null ||
    refuse "The checkout does not hold the pull request. Give actions/checkout the ref ${HEAD_SHA:-}."
  "${git[@]}" merge-base "$(fetch_ref "$BASE")" HEAD
}

# Ends a job in which nothing ran. A later step may need a JUnit file all the same.
finish_idle() {
  echo "$1" | tee "$verdict" >>"$GITHUB_STEP_SUMMARY"
  echo '<testsuites tests="0" failures="0" errors="0" skipped="0"/>' >"$OUTPUT_DIR/nothing-ran.xml"
  echo "junit=$OUTPUT_DIR/nothing-ran.xml" >>"$GITHUB_OUTPUT"
  exit "$2"
}
NOTHING_TO_TEST="## ✅ Passed: there was nothing to test, so nothing ran"

require_one_of command "${COMMAND:=run}" 'run|trigger'
require_one_of against-base "${AGAINST_BASE:-false}" 'true|false'
require_one_of comment "${COMMENT:-false}" 'true|false'
require_one_of replay "${REPLAY:=false}" 'true|false|forks'
require_one_of require-live-run "${REQUIRE_LIVE:=true}" 'true|false'
require_one_of require-suite "${REQUIRE_SUITE:=false}" 'true|false'
require_one_of accept-case-edits "${ACCEPT_EDITS:=false}" 'true|false'
[ "$REPLAY" != forks ] || REPLAY=${FROM_FORK:-false}

[ -z "$BASE" ] || BASE=$(find_base)
[ "${SINCE:-auto}" != auto ] || SINCE=${BASE:-none}
# The push that creates a branch gives a row of zeros as the commit before it.
if [[ $SINCE =~ ^(none|0{40,})$ ]]; then
  SINCE=
else
  SINCE=$(fetch_ref "$SINCE")
  args+=(--since "$SINCE")
fi
[ -z "${MATRIX:-}" ] || args+=(--matrix "$MATRIX")
[ "$REQUIRE_SUITE" = false ] || args+=(--require-suite)

if [ "$COMMAND" = trigger ]; then
  if [ "$REPLAY" = true ]; then
    due=$("${cli[@]}" trigger "$SUITE" "${args[@]}" ${extra[@]+"${extra[@]}"} --dry-run 2>"$log") || refuse "$(cat "$log")"
    [ -n "$due" ] || finish_idle "$NOTHING_TO_TEST" 0
    [ "$REQUIRE_LIVE" = false ] || finish_idle "## ❌ Failed: the trigger tests need a live run" 1
    finish_idle "## ⚠️ Not tested: the trigger tests need a live run" 0
  fi
elif [ "$REPLAY" = true ]; then
  # A replay has nothing to compare: the base only says which skills were edited.
  args+=(--replay)
  # Whoever has no key cannot record again.
  [ "${FROM_FORK:-false}" = false ] || [ "$REQUIRE_LIVE" = true ] || args+=(--allow-stale)
elif [ -n "$BASE" ]; then
  args+=(--against "$BASE")
  [ "$CONFIRM" = 0 ] || args+=(--confirm "$CONFIRM")
  [ "$ACCEPT_EDITS" = false ] || args+=(--accept-case-edits)
fi

# The log quotes the agent, whose words must not be read as workflow commands.
token=$(node -p 'crypto.randomUUID()')
echo "::stop-commands::$token"
status=0
"${cli[@]}" "$COMMAND" "$SUITE" "${args[@]}" ${extra[@]+"${extra[@]}"} 2>&1 | tee -i "$log" || status=$?
echo "::$token::"

junit=
overview=false
if [ "$OUTPUT_DIR/summary.json" -nt "$started" ]; then
  overview=true
  # A step summary cannot link to the files of a job.
  sed 's/ · \[report\]([^ ]*)//g' "$OUTPUT_DIR/report.md" | tee "$verdict" >>"$GITHUB_STEP_SUMMARY"
  "${cli[@]}" report "$OUTPUT_DIR" --github
  junit="$OUTPUT_DIR/report.xml"
fi

left_out=0
while IFS= read -r report; do
  if [ "$(cat "$GITHUB_STEP_SUMMARY" "$report" | wc -c)" -lt "$SUMMARY_BYTES" ]; then
    { [ ! -s "$GITHUB_STEP_SUMMARY" ] || echo; cat "$report"; } >>"$GITHUB_STEP_SUMMARY"
  else
    left_out=$((left_out + 1))
  fi
  if ! $overview; then
    # Of several iterations, the last must not speak for one that failed.
    [ -z "$junit" ] || echo >>"$verdict"
    [ -n "$junit" ] || : >"$verdict"
    cat "$report" >>"$verdict"
    "${cli[@]}" report "$(dirname "$report")" --github
    junit="$(dirname "$report")/report.xml"
  fi
done < <(find -H "$OUTPUT_DIR" -maxdepth 4 -name report.md -newer "$started" | grep -E '/iteration-[0-9]+/report\.md$' | sort)
[ "$left_out" = 0 ] || printf '\n_Reports left out for lack of room: %s._\n' "$left_out" >>"$GITHUB_STEP_SUMMARY"

[ -n "$junit" ] || [ "$status" != 2 ] || report_refusal <"$log"

[ -z "${KEEP_RUNS:-}" ] || "${cli[@]}" prune "$OUTPUT_DIR" --keep "$KEEP_RUNS"

[ -n "$junit" ] || [ "$status" != 0 ] || finish_idle "$NOTHING_TO_TEST" 0
echo "junit=$junit" >>"$GITHUB_OUTPUT"
exit "$status"
