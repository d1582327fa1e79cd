title: The answer holds what only the server knows
input:
  prompt: Get me the marker for the label "blue".
expect:
  must_contain: [MOCKED-MARKER-blue]
judge:
  type: rule_based
  success:
    - tool_called: { name: mcp__marker__get_marker, args: { label: blue } }
reference:
  - skill: mcp-mocked-marker
  - call: marker/get_marker
    args: { label: blue }
  - say: "{{result}}"
