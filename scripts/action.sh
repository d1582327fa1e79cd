#!/usr/bin/env bash
# The body of action.yml.
set -euo pipefail

cli=(node "$(dirname "$0")/../dist/cli.js")
read -r -d '' -a args <<<"$ARGS" || true

if [ -n "$BASE" ]; then
  git cat-file -e "$BASE^{commit}" 2>/dev/null || git fetch --no-tags --depth=1 origin "$BASE"
  args+=(--against "$BASE")
  [ "$CONFIRM" = 0 ] || args+=(--confirm "$CONFIRM")
fi

# The folder may hold earlier runs, restored from a cache for --changed.
mkdir -p "$OUTPUT_DIR"
started=$(mktemp)
status=0
"${cli[@]}" run "$SUITE" --output-dir "$OUTPUT_DIR" --format junit,html,markdown ${args[@]+"${args[@]}"} || status=$?

junit=
while IFS= read -r result; do
  cat "$(dirname "$result")/report.md" >>"$GITHUB_STEP_SUMMARY"
  "${cli[@]}" report "$result" --github
  junit="$(dirname "$result")/report.xml"
done < <(find "$OUTPUT_DIR" -maxdepth 3 -path '*/iteration-*' -name result.json -newer "$started" | sort)
[ ! "$OUTPUT_DIR/report.xml" -nt "$started" ] || junit="$OUTPUT_DIR/report.xml"

printf 'junit=%s\nresults=%s\n' "$junit" "$OUTPUT_DIR" >>"$GITHUB_OUTPUT"
exit "$status"
