input: { prompt: Cy }
expect: { must_contain: [hello] }
