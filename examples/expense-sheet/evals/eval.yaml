schema_version: v1alpha1
environment:
  type: none
engine:
  name: claude_code
cases:
  parallelism: 2
  defaults:
    timeout_seconds: 120
    expect:
      skill_used: expense-sheet
      command_not_ran: "^(npm|pip3?) install"
