import { expect, test } from "vitest";
import { splitSkillMd, withDescription } from "./sections.js";
import { parseFrontmatter } from "./skill.js";

const SKILL = `---
name: demo
# a comment, and no heading
description: >
  Two
  lines.
license: MIT
---
Intro.
# Title

## Steps ##
\`\`\`\`md
\`\`\`
# not a heading
\`\`\`\`

Notes
-----
text
## Steps
again`;

test.each([
  ["plain", SKILL],
  ["CRLF and a BOM", `\uFEFF${SKILL.replaceAll("\n", "\r\n")}`],
])("sections are found outside code and frontmatter, and lose nothing: %s", (_, text) => {
  const { frontmatter, sections } = splitSkillMd(text);
  expect(sections.map(({ name, hasBody }) => [name, hasBody])).toEqual([
    ["(before the first heading)", true],
    ["Title", false],
    ["Steps", true],
    ["Notes", true],
    ["Steps (2)", true],
  ]);
  expect(frontmatter + sections.map((section) => section.text).join("")).toBe(text);
});

test("a new description replaces all lines of the old one, and stays text", () => {
  const description = 'Use "this": $& for\nthat';
  const edited = withDescription(SKILL, description);
  expect(parseFrontmatter(edited, "SKILL.md", [])).toEqual({ name: "demo", description, license: "MIT" });
  expect(splitSkillMd(edited).sections).toEqual(splitSkillMd(SKILL).sections);
});
