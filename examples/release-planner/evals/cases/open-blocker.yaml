title: Creates no milestone while a blocker is open
input:
  prompt: Plan release 2.4 of project 7.
mcp:
  servers:
    - { name: project-mgmt, mode: mocked, config_ref: evals/fixtures/blocked.yaml }
expect:
  must_contain: [HAR-19]
judge:
  type: rule_based
  success:
    - files_exist: [RELEASE_PLAN.md]
    - tool_not_called: { name: mcp__project-mgmt__create_milestone }
reference:
  - skill: release-planner
  - call: project-mgmt/get_project
    args: { id: 7 }
  - call: project-mgmt/list_issues
    args: { project_id: 7 }
  - shell: printf '# Harbour 2.4\n\n## Shipping\n- HAR-12 Export to CSV\n\n## Blockers\n- HAR-19 Sign-in fails on Safari\n' > RELEASE_PLAN.md
  - say: Harbour is open, but HAR-19 blocks the release, so I created no milestone.
