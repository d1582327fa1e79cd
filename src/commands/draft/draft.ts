import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, posix } from "node:path";
import { isMap, parseDocument } from "yaml";
import { InputError, shortPath, UsageError } from "../../base/errors/problems.js";
import { isWithin } from "../../base/files/confine.js";
import { storedPath } from "../../base/files/stored-path.js";
import { readPathKind, writeUserFile } from "../../base/files/text-file.js";
import { ENGINE_NAMES } from "../../engines/built-in.js";
import { loadChosen, resolveSuite } from "../../plan/chosen.js";
import { requireConsent } from "../../plan/consent/index.js";
import { changeHost, type Request } from "../../plan/request.js";
import { placeTarget } from "../../plan/targets.js";
import { checkEnvironment } from "../../runtime/index.js";
import { writeContent } from "../../store/write.js";
import { findSkillEvalFile } from "../../suite/find.js";
import { isSkill } from "../../suite/skill.js";
import { writeStarter } from "../../suite/starter.js";
import type { Case, Environment, Suite } from "../../suite/types.js";
import { auditSuite } from "../audit.js";
import { performTask } from "../experiment/agent-task.js";
import { Experiment } from "../experiment/experiment.js";
import { copyInto, editedCopy, listFiles } from "../experiment/skill-copy.js";
import { loadSkillSettings, readQueries } from "../trigger.js";
import { CASE_FILE, explainUnlisted, listTakenIds } from "./new-cases.js";
import { draftPrompt } from "./prompt.js";

const QUERIES = "evals/triggers.json";
const MEND_DRAFT = "Mend the draft, and copy it to evals/cases.";
const NOT_PLAYED =
  'Nothing here can close the network, so no command in the drafts was run. Read them, then try them with "skill-up audit".';
const NO_NETWORK = { networkPolicy: "deny_all", allowedEgress: undefined } as const;
const MARK = "A draft, written by an agent: review it, then remove";

interface Drafts {
  written: string[];
  /** Paths from the skill root. */
  dropped: { path: string; reason: string }[];
  /** The folder with everything that the agent wrote, including the dropped drafts. */
  dir: string;
}

/** Has the user's agent write cases and trigger queries, and adds the sound ones to the skill. No file is replaced. */
export async function draft(root: string, request: Request, outputDir: string | undefined): Promise<Drafts> {
  if (!isSkill(root))
    throw new UsageError(
      `--draft writes cases from a SKILL.md, and ${shortPath(root)} has none.`,
      `Start one with "skill-up new ${shortPath(root)}".`,
    );
  const suite = resolveSuite(loadSkillSettings(root, request), request.choices, request);
  const target = placeTarget(suite, request.choices, outputDir);
  await requireConsent([target], request);
  const message = "Drafting takes one session of the agent, for up to 15 minutes. Checking the drafts needs no model.";
  request.host.listener({ type: "notice", level: "info", message });
  const experiment = await Experiment.open("draft", target, request, {});
  const dir = join(experiment.folder.dir, "drafts");
  await performTask(experiment, {
    name: "draft",
    prompt: draftPrompt(suite.skillName),
    copyOf: experiment.original,
    files: {},
    collect(workspace) {
      for (const path of listFiles(join(workspace, "evals"))) copyInto(dir, workspace, `evals/${path}`);
    },
  });

  const found: Drafts = { written: [], dropped: [], dir };
  const evalFile = findSkillEvalFile(root);
  const takenIds = new Set(evalFile && listTakenIds(evalFile, request.host.configFiles));
  const isClosed = await canCloseNetwork(suite.environment);
  for (const path of listFiles(dir).filter((name) => CASE_FILE.test(name) || name === QUERIES)) {
    try {
      const files = path === QUERIES ? draftQueries(dir) : await draftCase(path, dir, experiment, takenIds, isClosed);
      const differs = ([name, content]: [string, Buffer]): boolean =>
        existsSync(join(root, name)) && (name === path || !readFileSync(join(root, name)).equals(content));
      const [clash] = files.find(differs) ?? [];
      if (clash) throw new UsageError(`${clash} exists already`, MEND_DRAFT);
      found.written.push(...files.map(([name, content]) => writeUserFile(join(root, name), content)));
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      const [problem] = error instanceof InputError ? error.problems : [];
      found.dropped.push({
        path,
        reason: problem ? `line ${problem.line}: ${problem.message}` : error.fault,
      });
    }
  }
  const hasCase = found.written.some((file) => CASE_FILE.test(storedPath(root, file)));
  if (hasCase && !evalFile) found.written.unshift(...writeStarter(root, ENGINE_NAMES, { cases: false }));
  if (hasCase && !isClosed) request.host.listener({ type: "notice", level: "warning", message: NOT_PLAYED });
  const unlisted = hasCase && evalFile && explainUnlisted(found.written, root, evalFile, request.host.configFiles);
  if (unlisted) request.host.listener({ type: "notice", level: "warning", message: unlisted });
  return found;
}

async function canCloseNetwork(environment: Environment): Promise<boolean> {
  if (environment.type === "none") return false;
  return checkEnvironment({ ...environment, ...NO_NETWORK }).then(
    () => true,
    () => false,
  );
}

function draftQueries(dir: string): [string, Buffer][] {
  const queries = readQueries(join(dir, QUERIES)).items;
  return [[QUERIES, Buffer.from(`${JSON.stringify({ draft: `${MARK} this key.`, queries }, null, 2)}\n`)]];
}

/**
 * Returns the case, marked as a draft, and the files that it names. Throws a `UsageError` if it fails validation or the
 * audit.
 */
async function draftCase(
  path: string,
  dir: string,
  experiment: Experiment,
  takenIds: Set<string>,
  isClosed: boolean,
): Promise<[string, Buffer][]> {
  const { request, target } = experiment;
  const stage = experiment.copyPath(posix.join("staged", target.suite.skillName));
  const supporting = listFiles(dir).filter((name) => !CASE_FILE.test(name));
  try {
    editedCopy(experiment.original, stage, (copy) => {
      for (const name of [...supporting, path]) copyInto(copy, dir, name);
      writeContent(
        join(copy, "evals/eval.yaml"),
        JSON.stringify({ schema_version: "v1alpha1", engine: { name: "reference" } }),
      );
    });
    const choices = { runtime: target.suite.environment.type };
    const suite = loadChosen(join(stage, "evals/eval.yaml"), choices, {
      ...changeHost(request, { configFiles: undefined }),
      strict: true,
    });
    await requireSound(suite, request, takenIds, isClosed);
    const named = supporting.filter((name) =>
      suite.privatePaths.named.some((namedPath) => isWithin(namedPath, join(stage, name))),
    );
    return [
      [path, markAsDraft(readFileSync(join(dir, path), "utf8"), suite)],
      ...named.map((name): [string, Buffer] => [name, readFileSync(join(dir, name))]),
    ];
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}

async function requireSound(suite: Suite, request: Request, takenIds: Set<string>, isClosed: boolean): Promise<void> {
  const [{ id, skip, mcpServers, origin }] = suite.cases as [Case];
  const outside = suite.privatePaths.named.find((path) => !isWithin(suite.root, path) || !readPathKind(path));
  const refusals = [
    takenIds.has(id.toLowerCase()) && `there is a case "${id}" already`,
    skip !== undefined && "it is skipped",
    mcpServers.some(({ mode }) => mode === "real") && "it uses a real MCP server",
    origin !== undefined && "it fetches a repository, which needs your consent",
    outside !== undefined && "it names a file outside the skill",
  ];
  const refusal =
    refusals.find(Boolean) ||
    (await auditSuite(makeHarmless(suite, isClosed), changeHost(request, { listener: () => {} }))).findings[0]?.message;
  request.host.signal.throwIfAborted();
  if (refusal) throw new UsageError(refusal, MEND_DRAFT);
  takenIds.add(id.toLowerCase());
}

/** Nobody has read a draft's commands yet. So they run where they can reach nothing, or not at all. */
function makeHarmless(suite: Suite, isClosed: boolean): Suite {
  if (isClosed) return { ...suite, environment: { ...suite.environment, ...NO_NETWORK } };
  const runsPrograms = ({ setupSteps, judges }: Case): boolean =>
    setupSteps.length > 0 || judges.members.some(({ type }) => type === "script" || type === "command");
  const cases = suite.cases.map((testCase) =>
    runsPrograms(testCase) ? { ...testCase, skip: NOT_PLAYED } : { ...testCase, reference: undefined },
  );
  return { ...suite, cases };
}

function markAsDraft(text: string, { cases }: Suite): Buffer {
  const document = parseDocument(text);
  if (!isMap(document.contents)) throw new UsageError("it is no map of keys", MEND_DRAFT);
  const given = document.has("tags") ? (cases[0]?.tags ?? []) : [];
  document.set("tags", document.createNode([...new Set([...given, "draft"])], { flow: true }));
  return Buffer.from(`# ${MARK} this line and the tag.\n${document.toString({ lineWidth: 0 })}`);
}
