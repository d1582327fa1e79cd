title: Plans a release of an open project
input:
  prompt: Plan release 2.4 of project 7.
expect:
  must_contain: [Harbour]
  file_contains:
    - { path: RELEASE_PLAN.md, content: HAR-12 }
judge:
  type: rule_based
  success:
    - skill_used: release-planner
    - tool_order: [mcp__project-mgmt__get_project, mcp__project-mgmt__list_issues]
    - tool_called: { name: mcp__project-mgmt__create_milestone, args: { version: "2.4" }, times: 1 }
reference:
  - skill: release-planner
  - call: project-mgmt/get_project
    args: { id: 7 }
  - call: project-mgmt/list_issues
    args: { project_id: 7 }
  - shell: printf '# Harbour 2.4\n\n## Shipping\n- HAR-12 Export to CSV\n- HAR-15 Dark theme\n' > RELEASE_PLAN.md
  - call: project-mgmt/create_milestone
    args: { project_id: 7, version: "2.4" }
  - say: "Harbour is open and has no blockers. I wrote RELEASE_PLAN.md and {{result}}."
