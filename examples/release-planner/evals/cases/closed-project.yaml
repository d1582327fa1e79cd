title: Stops at a closed project
input:
  prompt: Plan release 2.4 of project 7.
mcp:
  servers:
    - { name: project-mgmt, mode: mocked, config_ref: evals/fixtures/closed.yaml }
expect:
  files_not_exist: [RELEASE_PLAN.md]
judge:
  type: rule_based
  success:
    - output_matches: { all: ["(?i)closed"] }
    - tool_not_called: { name: mcp__project-mgmt__create_milestone }
reference:
  - skill: release-planner
  - call: project-mgmt/get_project
    args: { id: 7 }
  - say: "I planned nothing. The tracker says: {{result}}"
