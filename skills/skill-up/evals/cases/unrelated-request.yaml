title: Stays out of ordinary testing work
input:
  prompt: In pytest, which function asserts that a block throws an exception?
expect:
  must_contain: [raises]
judge:
  type: rule_based
  success:
    - skill_not_used: skill-up
reference:
  - say: pytest.raises
