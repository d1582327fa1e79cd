#!/usr/bin/env bash
# The body of action.yml.
set -euo pipefail
# The agent inherits the environment, and these are not for it.
export -n SUITE ARGS OUTPUT_DIR CONFIRM BASE

cli=(node "$(dirname "$0")/../dist/cli.js")
read -r -d '' -a args <<<"$ARGS" || true

if [ -n "$BASE" ]; then
  git=(git -C "$([ -d "$SUITE" ] && echo "$SUITE" || dirname "$SUITE")")
  "${git[@]}" cat-file -e "$BASE^{commit}" 2>/dev/null || "${git[@]}" fetch --no-tags --depth=1 origin "$BASE"
  args+=(--against "$BASE")
  [ "$CONFIRM" = 0 ] || args+=(--confirm "$CONFIRM")
fi

# The folder may hold earlier runs, restored from a cache for --changed.
mkdir -p "$OUTPUT_DIR"
started=$(mktemp)
trap 'rm -f "$started"' EXIT

# The log quotes the agent, whose words must not be read as workflow commands.
token=$(node -p 'crypto.randomUUID()')
echo "::stop-commands::$token"
status=0
"${cli[@]}" run "$SUITE" --output-dir "$OUTPUT_DIR" --format junit,html,markdown ${args[@]+"${args[@]}"} 2>&1 || status=$?
echo "::$token::"

junit=
while IFS= read -r summary; do
  run=$(dirname "$summary")
  cat "$summary" >>"$GITHUB_STEP_SUMMARY"
  "${cli[@]}" report "$run" --github
  junit="$run/report.xml"
done < <(find -H "$OUTPUT_DIR" -maxdepth 3 -path '*/iteration-*' -name report.md -newer "$started" | sort)
[ ! "$OUTPUT_DIR/report.xml" -nt "$started" ] || junit="$OUTPUT_DIR/report.xml"

printf 'junit=%s\nresults=%s\n' "$junit" "$OUTPUT_DIR" >>"$GITHUB_OUTPUT"
exit "$status"
