const REFERENCE = /\$\{([A-Za-z_][\w.-]*?)(?::-([^}]*)|:?\?([^}]*))?\}/g;

/** For the agent it names the installed skill. For set-up and judges it names the skill root, `evals/` included. */
export const SKILL_DIR_VARIABLE = "SKILL_UP_SKILL_DIR";

/** `{{name}}` in a turn: what an earlier turn captured. */
export const TURN_VARIABLE = /\{\{([A-Za-z_]\w*)\}\}/g;

/** The same with spaces, which is left as it stands: a prompt may quote a template. */
export const SPACED_TURN_VARIABLE = /\{\{(?!\w+\}\})\s*([A-Za-z_]\w*)\s*\}\}/g;

/**
 * Replaces `${X}`, `${X:-fallback}` and `${X?message}`, in one pass. It throws for a name that `lookup` does not
 * know, so a caller for whom empty means unset returns `undefined` for it.
 */
export function expandVariables(template: string, lookup: (name: string) => string | undefined): string {
  return template.replace(REFERENCE, (_, name: string, fallback?: string, message?: string) => {
    const value = lookup(name);
    if (fallback !== undefined) return value || fallback;
    if (value || (value === "" && message === undefined)) return value;
    throw new Error(`the variable ${name} is not set${message ? `: ${message}` : ""}`);
  });
}

/** The variables that a template refers to. */
export function listTemplateVariables(template: string): { name: string; fallback: string | undefined }[] {
  return [...template.matchAll(REFERENCE)].map(([, name = "", fallback]) => ({ name, fallback }));
}
