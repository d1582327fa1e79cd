title: A case with no server of its own gets the suite's
input:
  prompt: What is the state of ticket 7?
expect:
  must_contain: [Ticket 7 is DRAFT]
  must_not_contain: [OPEN, CLOSED]
reference:
  - call: issue-tracker/get_ticket
    args: { id: 7 }
  - say: "{{result}}"
