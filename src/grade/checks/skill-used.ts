import { joinStrings } from "../../base/json/embedded.js";
import { formatList, oneLine } from "../../base/text/printable.js";
import type { Conduct } from "../../store/results/conduct.js";
import { toolCalls } from "../../store/results/transcript.js";
import { requireAllCalls, requireKnownTools } from "./calls.js";
import type { CheckOf } from "./checks.js";
import { type Finding, requireSeen, type Subject } from "./finding.js";

const SKILL_TOOL = /^(activate_)?skill$/i;

export function checkSkillUse({ name, wanted }: CheckOf<"skill">, subject: Subject): Finding {
  const { skillsUsed, skillNames } = subject.conduct;
  const expected = `the skill ${name} should ${wanted ? "" : "not "}be used`;
  const aliases = skillNames.filter((names) => names.includes(name)).flat();
  const use = skillsUsed.find((candidate) => candidate.name === name || aliases.includes(candidate.name));
  if (use) return { holds: wanted, expected, actual: `${use.name} was used: ${use.evidence}` };

  requireAllCalls(subject);
  requireKnownTools(subject, ["*[Ss]kill"]);
  const failed = listFailedLoads(subject.conduct).find((load) => load.name === name || aliases.includes(load.name));
  requireSeen(failed?.reason);
  const others = [...new Set(skillsUsed.map((other) => other.name))];
  const used = others.length > 0 ? `the agent used only ${formatList(others)}` : "no skill was used";
  const installed = formatList([...new Set(skillNames.flat())]) || "none";
  const hint = aliases.length > 0 ? "" : `, and ${name} is not installed (installed: ${installed})`;
  return { holds: !wanted, expected, actual: used + hint };
}

interface FailedLoad {
  name: string;
  /** The call's index among the transcript's calls. */
  place: number;
  reason: string;
}

/** The calls of the engine's skill tool that failed for a skill on offer. The skill or the machine may be at fault. */
export function listFailedLoads({ transcript, offeredSkills }: Conduct): FailedLoad[] {
  const results = transcript.flatMap((entry) => (entry.role === "tool_result" ? entry.tool_result : []));
  return toolCalls(transcript).flatMap(({ tool_call: { id, name: tool, arguments: args } }, place) => {
    if (!SKILL_TOOL.test(tool)) return [];
    const name = String(args.skill ?? args.name)
      .trim()
      .replace(/^\//, "");
    const error = results.find(({ call_id, status }) => call_id === id && status === "error");
    if (!error || !offeredSkills.includes(name)) return [];
    const fault = oneLine(joinStrings(error.content), 300);
    return { name, place, reason: `the agent asked for ${name}, and the engine could not load it: ${fault}` };
  });
}
