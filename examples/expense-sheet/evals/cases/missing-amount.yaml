title: Names a line with no amount, and guesses nothing
input:
  prompt: Make an expense report from april.csv, as an Excel file.
context:
  files:
    april.csv: |
      date,item,amount
      2026-04-01,Taxi,18
      2026-04-02,Lunch,receipt lost
expect:
  output_matches: { all: ["(?i)line 3|lunch"] }
  files_changed: { only: [] }
reference:
  - skill: expense-sheet
  - shell: node "$SKILL_UP_SKILL_DIR/scripts/make-sheet.mjs" april.csv april.xlsx
  - say: "I made no workbook. {{result}}"
