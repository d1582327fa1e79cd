import { expect, test } from "vitest";
import { renderPage } from "./page.js";

test("a page carries its theme and shows markup, colour codes and bidi marks in its title as text", () => {
  const html = renderPage({ title: "</title>\u001b[31ma\u202eb", body: "<p>hello</p>" });
  expect(html).toContain("<title>&lt;/title&gt;a\\u202eb</title>");
  expect(html).toContain("<main><p>hello</p></main>");
  expect(html).toContain("prefers-color-scheme");
  expect(html).not.toContain("<script");
});
