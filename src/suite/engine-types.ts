import type { Effort } from "./effort.js";

/**
 * The `engine` block, before flags and credentials apply. Empty text is `undefined`, and `${VAR}` in `model` is
 * expanded.
 */
export interface EngineSpec {
  name: string;
  version: string | undefined;
  provider: string | undefined;
  model: string | undefined;
  baseUrl: string | undefined;
  effort?: Effort | undefined;
  kwargs: Record<string, string>;
  custom: CustomEngineSpec | undefined;
}

/** Strings are templates, still unexpanded. */
export interface CustomEngineSpec {
  responseFormat: "session_result" | "text";
  conversationMode: "batch" | "stateful";
  /** The engine's own tools, if the suite lists them. */
  tools?: string[] | undefined;
  timeoutSeconds: number | undefined;
  env: Record<string, string>;
  kwargs: Record<string, string>;
  transport:
    | {
        type: "local" /** The skill root, where a relative command or script may lie. */;
        root: string;
        command: string;
        args: string[];
        cwd?: string;
        inputFile: string;
        outputFile?: string;
      }
    | {
        type: "http";
        url: string;
        headers: Record<string, string>;
        requestBody?: unknown;
        files: { path: string; required: boolean }[];
      };
}

export interface SimulatorSpec {
  provider: string;
  protocol: "openai" | "anthropic";
  model: string;
  timeoutSeconds: number;
}
