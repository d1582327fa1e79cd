/** How an agent reaches one server. Values are expanded and may be secret: none may reach an argument list. */
export type McpConnection =
  | { name: string; type: "stdio"; command: string; args: string[]; env: Record<string, string> }
  | { name: string; type: "http"; url: string; headers: Record<string, string> };

/** One attempt's servers. */
export interface Provision {
  connections: McpConnection[];
  /** Host paths that the stdio commands need in a sandbox. */
  expose: string[];
  /** The servers inside the runner that no client has initialised. */
  unconnected(): string[];
  /** Each tool call that reached a server inside the runner, as the runner timed it. Times are `Date.now()`. */
  calls(): McpCall[];
  /** For the report: calls that no rule answered, and the deaths of servers being recorded. */
  warnings(): string[];
  close(): Promise<void>;
}

export interface McpCall {
  server: string;
  tool: string;
  arguments: Record<string, unknown>;
  startedAt: number;
  /** Absent while it is pending. */
  outcome?: { endedAt: number; isError: boolean; text: string };
}
