schema_version: v1alpha1
environment: { type: none }
engine:
  name: shell
  custom:
    transport: local
    response_format: text
    local: { command: sh, args: [-c, 'echo "hello $0" | tee note.txt', "${prompt}"] }
cases: { parallelism: 1 }
report: { formats: [json] }
