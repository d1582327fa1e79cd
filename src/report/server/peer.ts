import { readFileSync } from "node:fs";
import type { Socket } from "node:net";
import { tryTo } from "../../base/files/try-to.js";

const TABLES = ["/proc/net/tcp", "/proc/net/tcp6"];

/**
 * Whether Linux says that the other end of a loopback connection is not this user's, nor root's. An end that is in no
 * table was forwarded from outside, as by WSL, or the system keeps no tables.
 */
export function isAnotherUsers({ localPort = 0, remotePort = 0 }: Socket): boolean {
  const hasPort = (address = "", port = 0): boolean => Number.parseInt(address.slice(-4), 16) === port;
  const rows = TABLES.flatMap((table) => tryTo(() => readFileSync(table, "utf8").split("\n")) ?? []);
  return rows.some((row) => {
    const [, from, to, , , , , uid, , inode] = row.trim().split(/ +/);
    if (!hasPort(from, remotePort) || !hasPort(to, localPort)) return false;
    // A socket that is already closed has no owner, and is listed as root's.
    return inode === "0" || ![0, process.getuid?.()].includes(Number(uid));
  });
}
