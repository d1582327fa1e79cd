schema_version: v1alpha1
environment:
  type: none
engine:
  name: claude_code
mcp:
  servers:
    - name: issue-tracker
      mode: mocked
      config_ref: evals/fixtures/draft.yaml
cases:
  parallelism: 3
