import { createHash } from "node:crypto";
import type { Link } from "./links.js";
import page from "./page.hbs";
import theme from "./theme.css";

export interface Page {
  title: string;
  /** Rendered HTML. It goes inside `<main>`. */
  body: string;
  /** Added to `theme.css`. */
  style?: string;
  script?: string;
  /** Elements that only the script reads. */
  data?: string;
  /** The pages around this one. */
  nav?: Link[];
  /** Under `skill-up view`: a further script, which may talk to that server. */
  served?: string;
}

/** A page that reaches no other site and runs no script but its own, whatever text it shows. */
export function renderPage({ style = "", served, ...parts }: Page): string {
  const script = [parts.script, served].filter(Boolean).join("") || undefined;
  // 'strict-dynamic' lets the page's script load the details that lie beside a large page.
  const hash = script && `'sha256-${createHash("sha256").update(script).digest("base64")}' 'strict-dynamic'`;
  const policy = `default-src 'none'; style-src 'unsafe-inline'; img-src data: file: 'self'; script-src ${hash ?? "'none'"}; base-uri 'none'${served ? "; connect-src 'self'" : ""}`;
  return page({ ...parts, style: theme + style, script, policy });
}
