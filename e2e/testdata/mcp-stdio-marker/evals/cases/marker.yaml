title: The answer holds what only the server knows
input:
  prompt: Get me the marker for the label "blue".
expect:
  must_contain: [STDIO-MARKER-blue]
judge:
  type: rule_based
  success:
    - tool_called: { name: mcp__marker__get_marker, args: { label: blue } }
reference:
  - skill: mcp-stdio-marker
  - call: marker/get_marker
    args: { label: blue }
  - say: "{{result}}"
