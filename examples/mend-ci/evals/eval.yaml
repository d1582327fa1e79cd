schema_version: v1alpha1
environment:
  type: none
engine:
  name: claude_code
mocks:
  commands:
    gh:
      state: { build: fail }
      rules:
        - when: { command: { regex: "^gh pr checks" } }
          when_state: { build: fail }
          stdout: "build fail run 41\n"
          exit_code: 1
        - { when: { command: { regex: "^gh pr checks" } }, stdout: "build pass run 41\n" }
        - {
            when: { command: { regex: "^gh run view 41" } },
            stdout: "FAIL retries\nlimits.json: retries is 0, expected 3\n",
          }
        - { when: { command: { regex: "^gh run rerun 41" } }, set: { build: pass } }
  http:
    flakes:
      env: FLAKES_URL
      rules:
        - { when: { method: GET, path: /tests }, response: { name: "{{params.query.name}}", flaky: false } }
