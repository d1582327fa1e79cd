/** A program that some process started, or tried to. It may be the agent's or the CLI's own. */
export interface Start {
  args: string[];
  /** As it was given to the system. */
  file: string;
  /** What the starting process was running. `unknown` if that could not be followed. */
  parent: Start | "none" | "unknown";
  isMissing: boolean;
  /** Whether it took over its parent's process. */
  replacesParent: boolean;
}

export interface Open {
  by: Start;
  /** As the program gave it. */
  given: string;
  /** Absolute: where `given` is, and where it leads if that differs. */
  paths: string[];
  /** Whether `given` was relative to a folder that the program held open. */
  inOpenFolder: boolean;
  /** Whether the program had listed the file's folder. */
  afterListing: boolean;
  failed: boolean;
  /** In milliseconds since 1970, as all times here. */
  at: number;
}

/** All that a source saw, before it is told whose it was. */
export interface Sightings {
  starts: Start[];
  opens: Open[];
  /** When each path was last opened for writing, or renamed to. A relative one is as the program gave it. */
  writes: Map<string, number>;
  /** A Unix socket has no port. */
  connections: { by: Start; host: string; port: number | undefined; at: number }[];
  listeningPorts: Set<number>;
  gap?: string | undefined;
}

export function noSightings(): Sightings {
  return { starts: [], opens: [], writes: new Map(), connections: [], listeningPorts: new Set() };
}

export function findParent({ parent }: Start): Start | undefined {
  return typeof parent === "string" ? undefined : parent;
}
