import { expect, test } from "vitest";
import { skillMd, writeTree } from "../../e2e/support/cli.js";
import { checkSkill } from "./skill-check.js";

const check = (files, options = {}) => checkSkill(writeTree(files), options).map(({ message }) => message);

test.each([
  [{ "a.md": "" }, "does not exist"],
  [{ "SKILL.md": "---\nname: a\n" }, "must start with frontmatter"],
  [{ "SKILL.md": "---\nname: a\n---\n" }, 'no "description"'],
])("a broken SKILL.md is named (%#)", (files, message) => {
  expect(check(files)).toEqual([expect.stringContaining(message)]);
});

test("prose, links and inline code cite; code blocks, URLs, HTML and placeholders do not", () => {
  const body = [
    "See references/a.md. Run `python ./scripts/b.py --x` and [this](assets/c%20d.png#top).",
    "```sh\nscripts/no1.sh\n```",
    '<img src="assets/no2.png"> <!-- assets/no3 --> https://example.com/scripts/no4 `scripts/<name>.py` src/assets/no5',
  ];
  expect(check({ "SKILL.md": skillMd("a") + body.join("\n") })).toEqual([
    "cites assets/c d.png, which does not exist",
    "cites references/a.md, which does not exist",
    "cites scripts/b.py, which does not exist",
  ]);
});

test("a file is uncited unless a chain of citations or a cited folder reaches it", () => {
  const files = {
    "SKILL.md": `${skillMd("a")}Read references/a.md and use assets/icons/.`,
    "references/a.md": "Then [b](b.md).",
    "references/b.md": "Back to references/a.md.",
    "assets/icons/x.svg": "",
    "scripts/.keep": "",
    "scripts/lost.sh": "",
  };
  expect(check(files)).toEqual([]);
  expect(check(files, { uncited: true })).toEqual([expect.stringContaining("scripts/lost.sh is not cited")]);
});
