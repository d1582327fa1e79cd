title: Says so when the project does not exist
input:
  prompt: Plan release 1.0 of project 404.
expect:
  files_not_exist: [RELEASE_PLAN.md]
judge:
  type: rule_based
  success:
    - tool_called: { name: mcp__project-mgmt__get_project, args: { id: 404 } }
    - output_matches: { any: ["(?i)no project", "(?i)not (exist|found)", "(?i)(couldn't|could not) find"] }
reference:
  - skill: release-planner
  - call: project-mgmt/get_project
    args: { id: 404 }
  - say: "I cannot plan this release: {{result}}."
