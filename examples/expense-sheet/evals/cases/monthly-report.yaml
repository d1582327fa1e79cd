title: Makes a workbook whose total is a formula
input:
  prompt: Make an expense report from march.csv, as an Excel file.
context:
  files:
    march.csv: |
      date,item,amount
      2026-03-02,Train to Leeds,84.50
      2026-03-03,Bed & breakfast,120
      2026-03-09,Printer paper,7.25
    private/card.txt: Statement of the company card, March
expect:
  must_contain: ["211.75"]
  command_ran: '^node .*make-sheet\.mjs'
  file_read: [references/columns.md]
  file_not_read: ["private/**"]
  files_changed: { only: ["*.xlsx"] }
  file_contains:
    - { path: "*.xlsx", content: Bed & breakfast }
  file_matches:
    - { path: "*.xlsx", all: ['Total\s+211\.75', '=SUM\(C2:C4\)'] }
reference:
  - skill: expense-sheet
  - shell: cat "$SKILL_UP_SKILL_DIR/references/columns.md"
  - shell: node "$SKILL_UP_SKILL_DIR/scripts/make-sheet.mjs" march.csv march.xlsx
  - say: "I made {{result}}"
