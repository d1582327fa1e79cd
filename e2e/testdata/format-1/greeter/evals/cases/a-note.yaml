input: { prompt: Ada }
judge:
  type: rule_based
  success:
    - file_matches: { path: note.txt, pattern: hello Ada }
