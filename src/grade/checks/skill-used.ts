import { joinStrings } from "../../base/json/embedded.js";
import { formatList, oneLine } from "../../base/text/printable.js";
import { type Transcript, toolCalls } from "../../store/results/transcript.js";
import { requireAllCalls, requireKnownTools } from "./calls.js";
import type { CheckOf } from "./checks.js";
import { type Finding, type Subject, Undecided } from "./finding.js";

const SKILL_TOOL = /^(activate_)?skill$/i;

export function checkSkillUse({ name, wanted }: CheckOf<"skill">, subject: Subject): Finding {
  const { skillsUsed, skillNames } = subject.conduct;
  const expected = `the skill ${name} should ${wanted ? "" : "not "}be used`;
  const aliases = skillNames.filter((names) => names.includes(name)).flat();
  const use = skillsUsed.find((candidate) => candidate.name === name || aliases.includes(candidate.name));
  if (use) return { holds: wanted, expected, actual: `${use.name} was used: ${use.evidence}` };

  requireAllCalls(subject);
  requireKnownTools(subject, ["*[Ss]kill"]);
  const fault = findFailedLoad(subject.conduct.transcript, aliases);
  if (fault !== undefined) {
    const actual = `the agent asked for ${name}, and the engine could not load it: ${fault}`;
    if (!wanted) throw new Undecided(actual);
    return { holds: false, expected, actual };
  }
  const others = [...new Set(skillsUsed.map((other) => other.name))];
  const used = others.length > 0 ? `the agent used only ${formatList(others)}` : "no skill was used";
  const installed = formatList([...new Set(skillNames.flat())]) || "none";
  const hint = aliases.length > 0 ? "" : `, and ${name} is not installed (installed: ${installed})`;
  return { holds: !wanted, expected, actual: used + hint };
}

/** The error of a call that asked the engine's skill tool for one of these names. A skill's own refusal is no fault. */
function findFailedLoad(transcript: Transcript, names: string[]): string | undefined {
  const asked = toolCalls(transcript).flatMap(({ tool_call: { id, name, arguments: args } }) =>
    SKILL_TOOL.test(name) && names.includes(String(args.skill ?? args.name).replace(/^\//, "")) ? id : [],
  );
  const errors = transcript.flatMap((entry) =>
    entry.role === "tool_result" && entry.tool_result.status === "error" && asked.includes(entry.tool_result.call_id)
      ? joinStrings(entry.tool_result.content)
      : [],
  );
  const fault = errors.find((text) => !text.includes("disable-model-invocation"));
  return fault && oneLine(fault, 300);
}
