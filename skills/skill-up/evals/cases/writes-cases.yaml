title: Writes cases for a skill that has none, and audits them
input:
  prompt: The skill in greeter/ has no evals. Write some, and check that they are sound without calling a model.
context:
  files:
    greeter/SKILL.md: |
      ---
      name: greeter
      description: Greets a customer. Use when asked for a greeting.
      ---
      Start every greeting with "Ahoy".
judges:
  - { id: used, type: rule_based, success: [{ skill_used: skill-up }] }
  - { id: sound, type: script, script_path: evals/judges/audits-clean.sh }
reference:
  - skill: skill-up
  - shell: |
      skill-up new greeter
      cat > greeter/evals/cases/uses-the-skill.yaml <<'END'
      input: { prompt: Write a greeting for our customer Ada. }
      expect: { must_contain: [Ahoy, Ada] }
      reference: [{ skill: greeter }, { say: "Ahoy, Ada!" }]
      END
      skill-up validate greeter --strict && skill-up audit greeter
  - say: "I wrote two cases. The audit says: {{result}}"
