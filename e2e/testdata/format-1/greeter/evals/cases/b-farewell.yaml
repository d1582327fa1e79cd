input: { prompt: Bo }
expect: { must_contain: [goodbye] }
