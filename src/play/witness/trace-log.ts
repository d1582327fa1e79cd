import { posix } from "node:path";
import type { Sightings, Start } from "./sightings.js";

/** Every string and path is in hex (`-xx`), so none can be mistaken for the log's own syntax. */
export const TRACE_FLAGS = [
  ..."-f -q -ttt -DDD --seccomp-bpf --pidns-translation -yy -xx -s 131072 -e signal=none -e".split(" "),
  "trace=execve,execveat,clone,?clone3,?fork,?vfork,?open,openat,?openat2,?creat,?rename,?renameat,renameat2,connect,listen",
];

const MAX_STARTS = 100_000;
const MAX_OPENS = 500_000;
const SYSTEM_FILE = /^\/(usr\/(lib|share|include)|lib\w*|proc|sys|dev(?!\/shm))\/|^\/etc\/ld\.so/;
const STRING = /"([^"]*)"/g;
const DNS_PORT = 53;

interface Line {
  text: string;
  at: number;
}

interface Process {
  running: Start["parent"];
  hasExeced: boolean;
  /** A start that failed. A search of PATH may yet find the program. */
  sought?: Start | undefined;
}

/** Reads the lines of one strace log into `sightings`. Call `end` after the last. */
export function traceReader(sightings: Sightings, cwd: string): { read(line: string): void; end(): void } {
  const processes = new Map<string, Process>();
  /** A child's lines can come before its parent's line that names it. */
  const waiting = new Map<string, Line[]>();
  const unfinished = new Map<string, Line>();
  const listings = new Map<Start, Set<string>>();
  let isFirst = true;

  const adopt = (pid: string, running: Start["parent"]): void => {
    processes.set(pid, { running, hasExeced: false });
    const lines = waiting.get(pid) ?? [];
    waiting.delete(pid);
    for (const line of lines) route(pid, line);
  };
  const route = (pid: string, line: Line): void => {
    const { text } = line;
    const process = processes.get(pid);
    if (!process) return void (waiting.get(pid)?.push(line) ?? waiting.set(pid, [line]));
    if (text.startsWith("+++ exited") || text.startsWith("+++ killed")) return void processes.delete(pid);
    const name = text.slice(0, text.indexOf("("));
    const result = text.slice(text.lastIndexOf(" = ") + 3);
    if (/^(clone3?|v?fork)$/.test(name)) {
      const [, own, translated] = /^(\d+)(?: \/\* (\d+))?/.exec(result) ?? [];
      const child = translated ?? own;
      if (child && !processes.has(child)) adopt(child, process.running);
    } else if (name.startsWith("execve")) noteStart(process, text, result);
    else if (/^(rename|creat)/.test(name)) noteReplacement(line, result, sightings);
    else if (typeof process.running === "string") return;
    else if (name.startsWith("open")) noteOpen(process.running, line, result);
    else if (name === "connect") noteConnection(process.running, line, result, sightings);
    else if (name === "listen") sightings.listeningPorts.add(Number(/:(\d+)\]>/.exec(text)?.[1]));
  };

  const noteStart = (process: Process, text: string, result: string): void => {
    const [file = "", ...args] = parseStrings(text);
    // A shell runs a script that has no `#!` line itself.
    const isMissing = result.startsWith("-1") && !result.startsWith("-1 ENOEXEC");
    const isSame = process.sought?.args.slice(1).join("\0") === args.slice(1).join("\0");
    const fresh = { args, file, parent: process.running, isMissing, replacesParent: process.hasExeced };
    const start = process.sought && isSame ? Object.assign(process.sought, fresh) : fresh;
    if (start === fresh && sightings.starts.length < MAX_STARTS) sightings.starts.push(start);
    else if (start === fresh) sightings.gap = `the agent started more than ${MAX_STARTS} programs`;
    Object.assign(process, isMissing ? { sought: start } : { sought: undefined, running: start, hasExeced: true });
  };

  const noteOpen = (by: Start, { text, at }: Line, result: string): void => {
    const [, folder, hex = "", flags = ""] = /^\w+\((?:(\w+(?:<[^>]*>)?), )?"([^"]*)", (.*)/.exec(text) ?? [];
    const written = /O_(WRONLY|RDWR)/.test(flags) && parsePath(result);
    if (written) sightings.writes.set(written, at);
    if (/O_(WRONLY|TRUNC|EXCL|PATH)/.test(flags)) return;
    const given = decode(hex);
    const path = posix.resolve(parsePath(folder ?? "") ?? cwd, given);
    if (SYSTEM_FILE.test(path)) return;
    const real = parsePath(result) ?? path;
    if (flags.includes("O_DIRECTORY")) return void listings.set(by, (listings.get(by) ?? new Set()).add(real));
    if (sightings.opens.length >= MAX_OPENS) {
      sightings.gap = `the agent opened more than ${MAX_OPENS} files`;
      return;
    }
    sightings.opens.push({
      by,
      given,
      paths: real === path ? [path] : [path, real],
      inOpenFolder: /^\d/.test(folder ?? "") && !given.includes("/"),
      afterListing: listings.get(by)?.has(posix.dirname(real)) ?? false,
      failed: result.startsWith("-1"),
      at,
    });
  };

  return {
    read(line) {
      const [, pid, seconds, text = ""] = /^(\d+) +([\d.]+) (.*)$/.exec(line) ?? [];
      if (!pid) return;
      const at = Number(seconds) * 1000;
      if (isFirst) adopt(pid, "none");
      isFirst = false;
      const resumed = /^<\.\.\. \w+ resumed>/.exec(text)?.[0];
      // A thread that execs takes over the id of its process.
      const heir = /<pid changed to (\d+) \.\.\.>$/.exec(text)?.[1];
      if (heir || text.endsWith("<unfinished ...>")) unfinished.set(heir ?? pid, { text, at });
      else if (resumed) {
        const begun = unfinished.get(pid) ?? { text: "", at };
        unfinished.delete(pid);
        route(pid, { ...begun, text: begun.text + text.slice(resumed.length) });
      } else route(pid, { text, at });
    },
    end() {
      for (const [pid, { text, at }] of unfinished) route(pid, { text: `${text} = ?`, at });
      for (const pid of waiting.keys()) adopt(pid, "unknown");
    },
  };
}

/** Notes the path that `rename` or `creat` gives a new file. */
function noteReplacement({ text, at }: Line, result: string, { writes }: Sightings): void {
  const [, folder = "", hex = ""] = [...text.matchAll(/(?:(<[^>]*>), )?"([^"]*)"/g)].at(-1) ?? [];
  const [base, given] = [parsePath(folder), decode(hex)];
  const path = base ? posix.resolve(base, given) : posix.normalize(given).replace(/^(\.\.\/)+/, "");
  if (!result.startsWith("-1")) writes.set(path, at);
}

function noteConnection(by: Start, { text, at }: Line, result: string, { connections }: Sightings): void {
  if (/^-1 (?!EINPROGRESS|EINTR)/.test(result) || /^connect\(\d+<(UDP|NETLINK)/.test(text)) return;
  const port = /htons\((\d+)\)/.exec(text)?.[1];
  const [host] = parseStrings(text.slice(text.indexOf("{")));
  if (host !== undefined && Number(port) !== DNS_PORT)
    connections.push({ by, host, port: port === undefined ? undefined : Number(port), at });
}

function parseStrings(text: string): string[] {
  return [...text.matchAll(STRING)].map(([, hex = ""]) => decode(hex));
}

/** The path that `-yy` prints beside a file descriptor. */
function parsePath(descriptor: string): string | undefined {
  const hex = /<(\\x[^<>]*)/.exec(descriptor)?.[1];
  return hex && decode(hex);
}

function decode(hex: string): string {
  return Buffer.from(hex.replaceAll("\\x", ""), "hex").toString();
}
