import { createHash } from "node:crypto";
import page from "./page.hbs";
import theme from "./theme.css";

interface Page {
  title: string;
  /** Rendered HTML. It goes inside `<main>`. */
  body: string;
  /** Added to `theme.css`. */
  style?: string;
  script?: string;
}

/** One file that loads nothing and runs no script but its own, whatever text it shows. */
export function renderPage({ title, body, style = "", script }: Page): string {
  const scripts = script ? `'sha256-${createHash("sha256").update(script).digest("base64")}'` : "'none'";
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src ${scripts}; base-uri 'none'`;
  return page({ title, body, style: theme + style, script, policy });
}
