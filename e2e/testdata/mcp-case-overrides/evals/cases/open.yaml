title: The case's own fixture says that the ticket is open
input:
  prompt: What is the state of ticket 7?
mcp:
  servers:
    - name: issue-tracker
      mode: mocked
      config_ref: evals/fixtures/open.yaml
expect:
  must_contain: [Ticket 7 is OPEN]
  must_not_contain: [DRAFT, CLOSED]
reference:
  - call: issue-tracker/get_ticket
    args: { id: 7 }
  - say: "{{result}}"
