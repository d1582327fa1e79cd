import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { Document } from "yaml";
import * as z from "zod";
import { InputError, type Problem, shortPath, UsageError } from "../base/errors/problems.js";
import { MAX_FILE_MIB } from "../base/files/text-file.js";
import { readCommittedYaml } from "./committed-yaml.js";
import { LABELS_DIR } from "./paths.js";
import { amount, optionalText } from "./results/schema/fields.js";
import { mockCallSchema } from "./results/schema/mock-calls.js";
import { outcomeSchema } from "./results/schema/trial.js";
import { witnessSchema } from "./results/schema/witness.js";
import { transcriptSchema } from "./results/transcript.js";
import { upgradeLabelDigest } from "./upgrade.js";
import { outsideSchema } from "./workspace-state.js";
import { makeFolder, writeText } from "./write.js";

const LABEL_VERSION = 1;
const HEADER =
  " Written by `skill-up view`, for `skill-up calibrate`. A verdict is right or wrong, and is about the agent's work.";

export const verdictSchema = z.enum(["right", "wrong"], 'expected "right" or "wrong"');
/** YAML reads a bare `42` as a number. */
const typedText = z.union([z.string(), z.number().transform(String)], "expected text");
/** A key whose value was deleted by hand reads as null. */
const mark = { verdict: verdictSchema.nullish(), note: typedText.nullish() };
const insidePath = z
  .string()
  .refine(
    (path) => !/^([\\/]|[a-z]:[\\/]|$)|(^|[\\/])\.\.([\\/]|$)|\0/i.test(path),
    "expected a path inside the workspace",
  );

const changedFile = z.strictObject({
  path: insidePath,
  change: z.enum(["added", "modified", "deleted"]),
  bytes: amount,
  /** With neither, a file that is not deleted was left out. */
  text: optionalText,
  base64: z.base64().optional(),
  /** A link's `text` is its target. */
  kind: z.enum(["executable", "link"]).optional(),
});

const { response, exit_code, turn_results, duration_ms, input_tokens, output_tokens, skills_used, observed_model } =
  outcomeSchema.shape;

/** All that a judge is shown, and nothing that one said. */
const evidenceSchema = z.strictObject({
  prompt: z.string(),
  /** The digest of the case's prompt and context. */
  inputs: z.string().transform(upgradeLabelDigest).optional(),
  engine: z.string(),
  skill_dir: z.string(),
  with_skill: z.boolean(),
  outcome: z.strictObject({
    response,
    exit_code,
    turn_results,
    duration_ms,
    input_tokens,
    output_tokens,
    skills_used,
    observed_model,
  }),
  files: z.array(changedFile),
  empty_folders: z.array(insidePath).optional(),
  mock_calls: z.array(mockCallSchema).optional(),
  /** A label does not hold what the agent did in git. */
  git_changed: z.boolean().optional(),
  outside: outsideSchema.optional(),
  witness: witnessSchema.optional(),
  transcript: transcriptSchema,
});

const criteria = z
  .array(z.strictObject({ text: z.string(), judge: optionalText, ...mark }))
  .superRefine((items, context) => {
    for (const [index, item] of items.entries()) {
      if (items.findIndex(({ text, judge }) => text === item.text && judge === item.judge) < index)
        context.addIssue({ code: "custom", path: [index], message: "labels this criterion a second time" });
    }
  });

const labelSchema = z.strictObject({
  format_version: z.number().min(1),
  case: typedText,
  trial: z.strictObject(mark).nullish(),
  criteria: criteria.nullish(),
  evidence: evidenceSchema,
});

/** One trial, as a person judged it. Each has a file of its own, so that two people's labels merge. */
export type Label = z.infer<typeof labelSchema>;
export type LabelEvidence = z.infer<typeof evidenceSchema>;
export type ChangedFile = z.infer<typeof changedFile>;
type Marks = Pick<Label, "trial" | "criteria">;

export function labelFile(root: string, caseId: string, trialId: string): string {
  return join(root, LABELS_DIR, `${caseId.replace(/[^\w-]+/g, "_").slice(0, 80)}-${trialId}.yaml`);
}

/** Reports the problems of all the files at once. */
export function readLabels(root: string): { file: string; label: Label }[] {
  const dir = join(root, LABELS_DIR);
  const problems: Problem[] = [];
  const labels = globSync("**/*.{yaml,yml}", { cwd: dir })
    .sort()
    .flatMap((name) => {
      try {
        return { file: join(dir, name), label: readLabel(join(dir, name)).label };
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        problems.push(...error.problems);
        return [];
      }
    });
  const firsts = new Map<string, string>();
  for (const { file, label } of labels) {
    const trial = JSON.stringify([label.case, label.evidence]);
    const first = firsts.get(trial);
    const message = `labels the same trial as ${shortPath(first ?? file)}, which would then count twice. Keep one of them`;
    if (first) problems.push({ file, line: 1, column: 1, severity: "error", message });
    else firsts.set(trial, file);
  }
  if (problems.length > 0) throw new InputError(problems);
  return labels;
}

/** Throws an `InputError`. */
export function readLabel(file: string): { label: Label; document: Document } {
  const format = { name: "labels", newestVersion: LABEL_VERSION, schema: labelSchema };
  const { value, document } = readCommittedYaml(file, format);
  return { label: value, document };
}

export function newLabel(caseId: string, evidence: LabelEvidence): Document {
  const label: Label = { format_version: LABEL_VERSION, case: caseId, trial: null, criteria: null, evidence };
  const document = new Document(labelSchema.parse(label), { aliasDuplicateObjects: false });
  document.commentBefore = HEADER;
  return document;
}

/** Writes `document` with these marks. With none left, the file goes. */
export function saveLabel(file: string, document: Document, { trial, criteria }: Marks): void {
  if (!trial && !criteria?.length) {
    rmSync(file, { force: true });
    return;
  }
  document.set("trial", document.createNode(trial ?? {}));
  document.set("criteria", document.createNode(criteria ?? []));
  const text = document.toString({ lineWidth: 0 });
  if (Buffer.byteLength(text) > MAX_FILE_MIB * 2 ** 20)
    throw new UsageError(
      `${shortPath(file)} would be larger than the limit of ${MAX_FILE_MIB} MiB.`,
      "Remove some labels from it, then label this trial again.",
    );
  makeFolder(dirname(file));
  writeText(file, text);
}
