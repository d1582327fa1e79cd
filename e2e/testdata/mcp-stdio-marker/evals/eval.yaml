schema_version: v1alpha1
environment:
  type: none
engine:
  name: claude_code
mcp:
  servers:
    - name: marker
      mode: real
      config_ref: evals/fixtures/marker.yaml
