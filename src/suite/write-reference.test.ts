import { expect, test } from "vitest";
import { parse } from "yaml";
import { withReference } from "./write-reference.js";

const steps = [{ say: "Hi" }];
const BLOCK = "reference:\n  - say: Hi\n";

test.each([
  ["# Top\ninput: {prompt:   x} # why\n# End", `# Top\ninput: {prompt:   x} # why\n# End\n${BLOCK}`],
  ["a: 1\r\n", "a: 1\r\nreference:\r\n  - say: Hi\r\n"],
  ["---\n  a: 1\n...\n", "---\n  a: 1\n  reference:\n    - say: Hi\n...\n"],
  [
    "# Above\nreference: # old\n  - shell: |\n      # a script's\n  # between\n  - say: x # last\n\n# Next\na:    1\n",
    `# Above\n# old\n# between\n# last\n${BLOCK}\n# Next\na:    1\n`,
  ],
  ["reference:\na: 1\n", `${BLOCK}a: 1\n`],
])("%j keeps all else", (before, after) => expect(withReference(before, steps)).toBe(after));

test("a file in flow style keeps its comments", () => {
  const edited = withReference('# Top\n{"a": 1}\n', steps);
  expect([edited.startsWith("# Top\n"), parse(edited)]).toEqual([true, { a: 1, reference: steps }]);
});

test.each(["a: [", "- list", "reference: &steps [{say: x}]\nb: *steps\n"])("%j is left alone", (text) => {
  expect(withReference(text, steps)).toBeUndefined();
});
