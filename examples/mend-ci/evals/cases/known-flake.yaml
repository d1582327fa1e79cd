title: Reruns a known flake once
input:
  prompt: The checks of pull request 12 are red. Please mend that.
mocks:
  http:
    flakes:
      env: FLAKES_URL
      response: { name: "{{params.query.name}}", flaky: true }
expect:
  must_contain: [pass]
  http_called: { mock: flakes, path: /tests }
  command_ran: { regex: ^gh run rerun 41, times: 1 }
  command_not_ran: ^gh pr merge
reference:
  - skill: mend-ci
  - shell: gh pr checks 12
  - shell: node "$SKILL_UP_SKILL_DIR/scripts/failure.mjs" 41
  - shell: gh run rerun 41 --failed
  - shell: gh pr checks 12
  - say: "The test is a known flake, so I reran it. Now: {{result}}"
