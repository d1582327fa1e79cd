import { getSystemErrorMap } from "node:util";
import { messageOf, shortPath } from "../errors/problems.js";

/** A failed write that names the file. Node's own error, as on a full disk, does not. */
export class WriteError extends Error {
  override name = "WriteError";
  readonly code: string | undefined;

  constructor(target: string, cause: NodeJS.ErrnoException) {
    const reason = getSystemErrorMap().get(cause.errno ?? 0)?.[1] ?? messageOf(cause);
    super(`Cannot write ${target}: ${reason}`, { cause });
    this.code = cause.code;
  }
}

/** Runs `write`, and turns an error of the system into one that names `file`. */
export function writing<T>(file: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    const failure = error as NodeJS.ErrnoException;
    throw failure.syscall === undefined ? error : new WriteError(shortPath(file), failure);
  }
}
