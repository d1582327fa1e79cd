import type { Engine } from "./types.js";

/** What the engines that are no known CLI have in common. */
export const PLAIN_ENGINE = {
  version: undefined,
  protocol: undefined,
  provider: undefined,
  model: undefined,
  baseUrl: undefined,
  secrets: [],
  scripted: undefined,
  skillDir: ".agents/skills",
  resumes: true,
  reportsCost: false,
  warnings: [],
  triggerNote: undefined,
  close: async (): Promise<void> => {},
} satisfies Partial<Engine>;
