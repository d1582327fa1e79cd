schema_version: v1alpha1
environment:
  type: none
engine:
  name: claude_code
mcp:
  servers:
    - name: project-mgmt
      mode: mocked
      config_ref: evals/fixtures/open.yaml
cases:
  parallelism: 2
  defaults:
    timeout_seconds: 120
