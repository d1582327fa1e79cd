/** What an agent is told, in a copy of the skill. Its example is tested, so that the format it teaches stays true. */
export function draftPrompt(skillName: string): string {
  return `This folder is an Agent Skill: SKILL.md holds instructions that a coding agent follows. Read it and the files that it names, then write tests for it. Change no file of the skill.

1. Write 4 to 8 cases, each in evals/cases/<short-name>.yaml. Cover the skill's main uses, its explicit rules, and a request that should not use it. Each case runs in an empty workspace with the skill installed, and with no network. This is the format:

\`\`\`yaml
${exampleCase(skillName)}\`\`\`

- Write the prompt as a user would, without naming the skill or giving away the answer.
- Only input, expect and reference are required. Mock every command, API and MCP server that would reach a real service.
- The checks must fail for an agent that does nothing or repeats the prompt, and pass for any correct wording.
- More checks for expect: must_not_contain, files_not_exist, command_not_ran (a regex), skill_not_used, tool_called: {name: mcp__<server>__<tool>}.
- reference is what a correct agent would do, and must pass the checks. Its steps are skill, shell, call (<server>/<tool>, with args) and, last, say. The skill's own files are in $SKILL_UP_SKILL_DIR.

2. Write evals/triggers.json: 8 requests that should load the skill and 8 near misses that should not, as [{"query": "…", "should_trigger": true}].`;
}

export function exampleCase(skillName: string): string {
  return `title: Reports the open pull requests
input:
  prompt: What is waiting for review? Save the list in review.md.
context:
  files:
    notes.md: We release on Tuesdays.
mocks:
  commands:
    gh:
      rules:
        - { when: { command: { regex: "^gh pr list" } }, stdout: "12 Fix the login" }
mcp:
  servers:
    - name: tracker
      mode: mocked
      tool_responses:
        get_project: { state: open }
expect:
  skill_used: ${JSON.stringify(skillName)}
  command_ran: "^gh pr list"
  must_contain: [review.md]
  file_contains: [{ path: review.md, content: Fix the login }]
reference:
  - skill: ${JSON.stringify(skillName)}
  - shell: gh pr list > review.md
  - say: I saved the list in review.md.
`;
}
