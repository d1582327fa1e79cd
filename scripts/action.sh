#!/usr/bin/env bash
# The body of action.yml.
set -euo pipefail
# The agent inherits the environment, and these are not for it.
export -n SUITE ARGS OUTPUT_DIR CONFIRM BASE SINCE MATRIX REPLAY FROM_FORK

# GitHub drops a step summary of more than 1 MiB.
SUMMARY_BYTES=1000000

cli=(node "$(dirname "$0")/../dist/cli.js")
git=(git -C "$([ -d "$SUITE" ] && echo "$SUITE" || dirname "$SUITE")")
read -r -d '' -a extra <<<"$ARGS" || true
args=(--output-dir "$OUTPUT_DIR" --format junit,html,markdown)

# Prints a name by which the checkout knows the ref. A shallow checkout has to fetch it first.
fetched() {
  if "${git[@]}" cat-file -e --end-of-options "$1^{commit}" 2>/dev/null; then
    echo "$1"
  else
    "${git[@]}" fetch --no-tags --depth=1 -- origin "${1#origin/}" >&2 && "${git[@]}" rev-parse FETCH_HEAD
  fi
}

case ${REPLAY:-false} in
  true) replay=true ;;
  false) replay=false ;;
  forks) replay=${FROM_FORK:-false} ;;
  *) echo "The input replay must be true, false or forks." >&2 && exit 2 ;;
esac

[ -z "$BASE" ] || BASE=$(fetched "$BASE")
# A replay has nothing to compare: the base only says which skills were edited.
if [ "$replay" = true ]; then
  args+=(--replay)
elif [ -n "$BASE" ]; then
  args+=(--against "$BASE")
  [ "$CONFIRM" = 0 ] || args+=(--confirm "$CONFIRM")
fi
[ "${SINCE:-auto}" != auto ] || SINCE=${BASE:-none}
# The push that creates a branch gives a row of zeros as the commit before it.
if [[ ! $SINCE =~ ^(none|0{40,})$ ]]; then
  SINCE=$(fetched "$SINCE")
  args+=(--since "$SINCE")
fi
[ -z "${MATRIX:-}" ] || args+=(--matrix "$MATRIX")

# The folder may hold earlier runs, restored from a cache for --changed.
mkdir -p "$OUTPUT_DIR"
started=$(mktemp)
trap 'rm -f "$started"' EXIT

# The log quotes the agent, whose words must not be read as workflow commands.
token=$(node -p 'crypto.randomUUID()')
echo "::stop-commands::$token"
status=0
"${cli[@]}" run "$SUITE" "${args[@]}" ${extra[@]+"${extra[@]}"} 2>&1 || status=$?
echo "::$token::"

junit=
overview=false
if [ "$OUTPUT_DIR/summary.json" -nt "$started" ]; then
  overview=true
  # A step summary cannot link to the files of a job.
  sed 's/ · \[report\]([^ ]*)//g' "$OUTPUT_DIR/report.md" >>"$GITHUB_STEP_SUMMARY"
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
    "${cli[@]}" report "$(dirname "$report")" --github
    junit="$(dirname "$report")/report.xml"
  fi
done < <(find -H "$OUTPUT_DIR" -maxdepth 4 -name report.md -newer "$started" | grep -E '/iteration-[0-9]+/report\.md$' | sort)
[ "$left_out" = 0 ] || printf '\n_Reports left out for lack of room: %s._\n' "$left_out" >>"$GITHUB_STEP_SUMMARY"

# A later step may need a JUnit file, also when the one skill was not edited.
if [ -z "$junit" ] && [ "$status" = 0 ]; then
  echo "There was nothing to test, so nothing ran." >>"$GITHUB_STEP_SUMMARY"
  junit="$OUTPUT_DIR/nothing-ran.xml"
  echo '<testsuites tests="0" failures="0" errors="0" skipped="0"/>' >"$junit"
fi

printf 'junit=%s\nresults=%s\n' "$junit" "$OUTPUT_DIR" >>"$GITHUB_OUTPUT"
exit "$status"
