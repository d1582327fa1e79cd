import type { DocumentRead, ReadDocument } from "../../base/documents/reader.js";
import { readErrorMessage } from "../../base/errors/problems.js";
import { aliasFolder } from "../../base/files/confine.js";
import { guarded, Unfinished } from "../../base/guard/guarded.js";
import { createRedactor } from "../../base/secrets/redactor.js";
import { TrialError } from "../../store/results/trial-error.js";
import { checkBudget, checkCalls, checkOrder } from "./calls.js";
import { type Check, type CheckOf, findFile, findReply } from "./checks.js";
import { checkCommands } from "./commands.js";
import { checkRead } from "./file-read.js";
import { checkFileText } from "./file-text.js";
import { checkChanges, checkCreated, checkExistence } from "./files.js";
import { combineFindings, type Finding, type Subject, Undecided, undecidedFinding } from "./finding.js";
import { checkRequests } from "./http-called.js";
import { checkJson } from "./json.js";
import { checkSkillUse } from "./skill-used.js";
import { buildText, checkGolden, checkText, checkTurn } from "./text.js";
import { checkSearch } from "./text-matches.js";
import { checkUseOrder, checkUses } from "./tool-used.js";
import { isGlob } from "./workspace-files.js";

const QUICK = { texts: 16, characters: 8 * 2 ** 20 };

type Sent = Omit<Subject, "redactor" | "readDocument"> & {
  checks: Check[];
  secrets: string[];
  documents: Map<string, DocumentRead>;
};

/**
 * Whether all the checks hold. They run on a guarded thread, where a timeout leaves them undecided. Documents are read
 * apart from it, once for all checks and with a deadline of their own: checks that ask for some run again with them.
 */
export async function evaluate(checks: Check[], subject: Subject, signal: AbortSignal): Promise<Finding> {
  if (checks.every((check) => isQuick(check, subject))) return evaluateHere(checks, subject);
  const { redactor, readDocument, ...plain } = subject;
  const sent = { ...plain, checks, secrets: redactor.secrets, documents: new Map<string, DocumentRead>() };
  try {
    for (;;) {
      const { finding, unread } = await evaluateOnThread(sent, { what: "the check", signal });
      if (unread.size === 0) return finding;
      for (const [path, bytes] of unread) sent.documents.set(path, await readDocument(path, bytes));
    }
  } catch (error) {
    if (error instanceof TrialError && error.kind === "cancelled") throw error;
    return undecidedFinding(
      error instanceof Unfinished ? error.message : `the check was ended: ${readErrorMessage(error)}`,
    );
  }
}

/** The same on this thread, with no deadline. */
export async function evaluateHere(checks: Check[], subject: Subject): Promise<Finding> {
  const findings: Finding[] = [];
  for (const check of checks) {
    try {
      const finding = await evaluateOne(check, subject);
      findings.push({ ...finding, reply: findReply(check), file: finding.file ?? findFile(check) });
    } catch (error) {
      if (!(error instanceof Undecided)) throw error;
      findings.push(undecidedFinding(error.message));
    }
  }
  return combineFindings(findings);
}

const evaluateOnThread = guarded("checks", async ({ checks, secrets, documents, ...subject }: Sent) => {
  const unread = new Map<string, Uint8Array>();
  const readDocument: ReadDocument = async (path, bytes) => {
    if (!documents.has(path)) unread.set(path, bytes);
    return documents.get(path) ?? { problem: "is not read yet" };
  };
  const unalias = aliasFolder(subject.dir, subject.seenAt ?? subject.dir);
  const finding = await evaluateHere(checks, { ...subject, readDocument, redactor: createRedactor(secrets) }).finally(
    unalias,
  );
  return { finding, unread };
});

function evaluateOne(check: Check, subject: Subject): Finding | Promise<Finding> {
  switch (check.kind) {
    case "text":
      return evaluateText(check, subject);
    case "search":
      return checkSearch(check, subject);
    case "golden":
      return checkGolden(check.file, subject);
    case "json":
      return checkJson(check, subject);
    case "exit_code": {
      const { exitCode } = subject.conduct;
      return { holds: exitCode === check.code, expected: `exit code ${check.code}`, actual: `exit code ${exitCode}` };
    }
    case "budget":
      return checkBudget(check, subject);
    case "calls":
      return check.turn ? checkTurn(check.turn, subject, () => checkCalls(check, subject)) : checkCalls(check, subject);
    case "order":
      return checkOrder(check, subject);
    case "uses":
      return checkUses(check, subject);
    case "use_order":
      return checkUseOrder(check, subject);
    case "skill":
      return checkSkillUse(check, subject);
    case "command":
      return checkCommands(check, subject);
    case "request":
      return checkRequests(check, subject);
    case "read":
      return checkRead(check, subject);
    case "exists":
      return checkExistence(check, subject);
    case "created":
      return checkCreated(check, subject);
    case "changes":
      return checkChanges(check, subject);
  }
}

function evaluateText(check: CheckOf<"text">, subject: Subject): Finding | Promise<Finding> {
  const { of } = check;
  if (typeof of === "string") return checkText(buildText(`the ${of}`, subject.conduct.output, subject), check);
  if ("file" in of) return checkFileText(of.file, check, subject);
  return checkTurn(of.turn, subject, (reply) => checkText(reply, check));
}

/** Whether a check is sure to take only milliseconds. A run with only those starts no thread. */
function isQuick(check: Check, { conduct }: Subject): boolean {
  if (check.kind === "exists") return !isGlob(check.path);
  if (check.kind !== "text" || typeof check.of !== "string")
    return check.kind === "exit_code" || check.kind === "skill";
  const patterns = [check.all, check.any, check.not].flatMap((list) => list ?? []);
  const isPlain = patterns.every((pattern) => typeof pattern === "string");
  return isPlain && patterns.length <= QUICK.texts && conduct.output.length <= QUICK.characters;
}
