import { join } from "node:path";
import { isWithin } from "../../base/files/confine.js";
import { LABELS_DIR } from "../../store/paths.js";
import { RECORDINGS_DIR } from "../../store/recording.js";
import { settingsFiles } from "../../suite/config/user-config.js";
import { belongsToSkill } from "../../suite/private-paths.js";
import type { SkillSource } from "../../suite/types.js";
import type { Request } from "../request.js";
import type { Target } from "../targets.js";
import type { Freezer } from "./freezer.js";
import { FrozenInputs } from "./suite.js";

/** A target whose `suite` names frozen copies. */
export interface FrozenTarget extends Target {
  inputs: FrozenInputs;
}

export async function freezeTarget(target: Target, freezer: Freezer, request: Request): Promise<FrozenTarget> {
  const committed = [RECORDINGS_DIR, LABELS_DIR].map((dir) => join(target.suite.root, dir));
  const outputs = [target.topDir, target.outputDir, ...committed, ...request.outputs];
  const suite = { ...target.suite, skills: target.suite.skills.map((skill) => withoutOutputs(skill, outputs)) };
  // With a closed network, a .env in the skill's folder would give the agent's programs the real API key.
  const secret = suite.environment.networkPolicy ? settingsFiles() : [];
  const withheld = outputs.filter((path) => !belongsToSkill(path, suite.root) && isWithin(suite.root, path));
  const leftOut = { outputs: [...withheld, ...secret], removed: target.removed ?? [] };
  const inputs = await FrozenInputs.open(suite, freezer, request.host.env, leftOut, target.old);
  return { ...target, suite: await inputs.suite(), inputs };
}

/**
 * Withholds the command's output paths that lie inside a skill. If installed, they would show the agent earlier
 * answers.
 */
export function withoutOutputs(skill: SkillSource, outputs: string[]): SkillSource {
  const inside = outputs.filter((path) => isWithin(skill.path, path) && !belongsToSkill(path, skill.path));
  return { ...skill, withheld: [...skill.withheld, ...inside] };
}
