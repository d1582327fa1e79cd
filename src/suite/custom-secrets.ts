import { isSecretName } from "../secrets/redactor.js";
import { variablesIn } from "./variables.js";

const CREDENTIAL =
  /(?<![A-Za-z0-9])(sk-[\w-]{16,}|gh[pousr]_\w{16,}|AIza[\w-]{16,}|xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z0-9]{12,}|eyJ[\w-]{8,}\.[\w-]+\.)/;

/** These hold every kwarg, secret or not. */
const WHOLESALE = /^(kwargs|session_input)(_json)?$/;

export function looksLikeCredential(text: string): boolean {
  return CREDENTIAL.test(text);
}

/** What in a template would put a secret on a command line, which every user of the machine can read. */
export function secretInTemplate(template: string, lookup: (name: string) => string | undefined): string | undefined {
  if (looksLikeCredential(template.replaceAll(":-", " "))) return "text that looks like a credential";
  for (const { name } of variablesIn(template)) {
    if (WHOLESALE.test(name) || isSecretName(name)) return `\${${name}}, which may be a secret`;
    if (looksLikeCredential(lookup(name) ?? "")) return `\${${name}}, whose value looks like a credential`;
  }
  return undefined;
}
