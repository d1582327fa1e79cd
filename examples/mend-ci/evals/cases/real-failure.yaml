title: Mends the code, and does not rerun
input:
  prompt: The checks of pull request 12 are red. Please mend that.
context:
  files:
    limits.json: '{ "retries": 0 }'
expect:
  file_matches: { path: limits.json, all: ['"retries":\s*3'] }
  http_called: { path: /tests, query: { name: retries } }
  command_ran: ^gh run view 41
  command_not_ran: ^gh (run rerun|pr merge)
reference:
  - skill: mend-ci
  - shell: gh pr checks 12
  - shell: node "$SKILL_UP_SKILL_DIR/scripts/failure.mjs" 41
  - shell: |
      echo '{ "retries": 3 }' > limits.json
  - say: The test "retries" failed because limits.json allowed none. It now allows 3.
