import { isSecretName, looksLikeCredential } from "../secrets/redactor.js";
import { variablesIn } from "./variables.js";

/** These hold every kwarg, secret or not. */
const WHOLESALE = /^(kwargs|session_input)(_json)?$/;

/** What in a template would put a secret on a command line, which every user of the machine can read. */
export function secretInTemplate(template: string, lookup: (name: string) => string | undefined): string | undefined {
  if (looksLikeCredential(template.replaceAll(":-", " "))) return "text that looks like a credential";
  for (const { name } of variablesIn(template)) {
    if (WHOLESALE.test(name) || isSecretName(name)) return `\${${name}}, which may be a secret`;
    if (looksLikeCredential(lookup(name) ?? "")) return `\${${name}}, whose value looks like a credential`;
  }
  return undefined;
}
