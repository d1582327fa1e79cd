import * as z from "zod";
import { amount, openEnum, storedObject } from "./fields.js";

/** A judge's verdicts against a person's labels: how many were labelled each way, and how many of those it got wrong. */
const agreement = storedObject({ wrong: amount, false_passes: amount, right: amount, false_fails: amount });

/** Kept apart, since the criteria of one trial are not independent of each other or of it. */
export const agreementsSchema = storedObject({ trials: agreement, criteria: agreement });

export const judgeIdentitySchema = storedObject({
  /** `llm`, or with an id `tone (llm)`. */
  name: z.string(),
  type: z.string(),
  /** Of its settings, its script and its model. */
  digest: z.string(),
  /** The cases that have this very judge. */
  cases: z.array(z.string()),
});

export const runJudgeSchema = storedObject({
  ...judgeIdentitySchema.shape,
  /** `changed`: `skill-up calibrate` checked an earlier form of it. */
  state: openEnum(["checked", "changed", "unchecked"]),
  agreement: agreementsSchema.optional(),
});

export type Agreement = z.infer<typeof agreement>;
export type Agreements = z.infer<typeof agreementsSchema>;
export type JudgeIdentity = z.infer<typeof judgeIdentitySchema>;
export type RunJudge = z.infer<typeof runJudgeSchema>;
