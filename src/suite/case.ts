import { join } from "node:path";
import { isWithin } from "../base/files/confine.js";
import { readPathKind } from "../base/files/text-file.js";
import { didYouMean } from "../base/text/nearest.js";
import { resolveAgentOptions } from "./agent-options.js";
import { resolveAttachments } from "./attachments.js";
import { listChecks, listHiddenFolders } from "./case-rules.js";
import { resolveDependencies } from "./depends-on.js";
import type { EngineOptions } from "./engine.js";
import { checkedVariables } from "./environment.js";
import { resolveExpect } from "./expect.js";
import { resolveGitOrigin } from "./git-origin.js";
import { unite } from "./inherit.js";
import { judgeResolver } from "./judges.js";
import { checkHttpRules, checkMockedHosts, resolveMocks } from "./mocks.js";
import { listSkillNames } from "./plugin.js";
import { checkReference, resolveStep } from "./reference.js";
import { checkRules } from "./rule-faults.js";
import type { WrittenCase, WrittenTurn } from "./schema/case.js";
import { existing, type Scope, slashed } from "./scope.js";
import { checkThreshold } from "./scoring.js";
import { type FixtureCache, overrideServers, resolveServers } from "./servers.js";
import { type CaseSource, labelledCase, type SuiteSource } from "./source.js";
import type { Case, Context, SkillSource, Turn } from "./types.js";
import { SPACED_TURN_VARIABLE, TURN_VARIABLE } from "./variables.js";

/** Resolves what cases inherit, once, and returns the function that merges each case with it. */
export function caseResolver(
  suite: SuiteSource,
  skills: SkillSource[],
  options: EngineOptions & { threshold?: number | undefined },
): (source: CaseSource) => Case {
  const { cases = {}, mcp } = suite.written;
  const { defaults = {} } = cases;
  const fixtures: FixtureCache = new Map();
  const servers = resolveServers(mcp?.servers ?? [], suite.scope.at("mcp", "servers"), fixtures);
  const mocks = resolveMocks(suite.written.mocks, suite.scope.at("mocks"));
  const isClosed = suite.written.environment?.network_policy !== undefined;
  if (suite.whole) checkMockedHosts(suite.written.mocks, isClosed, suite.scope.at("mocks"));
  const expect = resolveExpect(defaults.expect, suite.scope.at("cases", "defaults", "expect"));
  const dependsOn = resolveDependencies(
    defaults.depends_on,
    suite.scope.at("cases", "defaults", "depends_on"),
    resolveDependencies(suite.written.depends_on, suite.scope.at("depends_on")),
  );
  const skillNames = listSkillNames(skills);
  const judgesFor = judgeResolver(suite, options);

  return (source) => {
    const { written, scope } = source;
    const { constraints = {}, input, reference = [] } = written;
    const plain = labelledCase(source);
    const whole = source.state === "whole";
    const timeout = positive(constraints.timeout_seconds) ?? (defaults.timeout_seconds || plain.timeoutSeconds);
    const caseServers = resolveServers(written.mcp?.servers ?? [], scope.at("mcp", "servers"), fixtures);
    const minPassRate = written.min_pass_rate ?? defaults.min_pass_rate ?? cases.min_pass_rate;
    const threshold = options.threshold ?? written.threshold ?? defaults.threshold ?? cases.threshold;
    const ignored = [...(defaults.replay?.ignore ?? []), ...(written.replay?.ignore ?? [])];
    if (written.setup_first && !written.setup_steps?.length)
      scope.at("setup_first").warn("has no effect, because the case has no setup_steps");
    const testCase: Case = {
      ...plain,
      skip: skipReason(written.skip),
      knownFailure: written.known_failure,
      env: checkedVariables(written.env ?? {}, scope.at("env")),
      setupSteps: written.setup_steps?.map((step) => step.run) ?? [],
      setupFirst: written.setup_first || undefined,
      input: resolveInput(input, scope.at("input")),
      agent: resolveAgentOptions(written.agent, scope.at("agent")),
      scenario: written.user_simulator?.scenario,
      context: { ...resolveContext(written.context, scope.at("context")), copies: source.copies },
      origin: whole ? resolveGitOrigin(written.context?.git, scope.at("context", "git")) : undefined,
      mcpServers: overrideServers(servers, caseServers),
      mocks: resolveMocks(written.mocks, scope.at("mocks"), mocks),
      timeoutSeconds: positive(timeout),
      maxTurns: positive(constraints.max_turns) ?? positive(defaults.max_turns) ?? plain.maxTurns,
      maxSteps: written.max_steps || constraints.max_steps || defaults.max_steps || undefined,
      stopEarly: written.stop_early,
      repeat: written.repeat ?? defaults.repeat ?? cases.repeat ?? plain.repeat,
      minPassRate: minPassRate ?? plain.minPassRate,
      threshold,
      minMeanScore: minPassRate === undefined ? threshold : undefined,
      collectArtifacts: unite(defaults.collect_artifacts, written.collect_artifacts),
      dependsOn: resolveDependencies(written.depends_on, scope.at("depends_on"), dependsOn),
      expect: resolveExpect(written.expect, scope.at("expect"), expect),
      withSkillOnly: written.with_skill_only?.length ? written.with_skill_only : undefined,
      judges: judgesFor({ written, scope, whole }),
      reference:
        reference.length > 0
          ? reference.map((step, index) => resolveStep(step, scope.at("reference", index)))
          : undefined,
      replayIgnore: ignored.length > 0 ? ignored : undefined,
    };
    for (const key of testCase.withSkillOnly ?? []) {
      if (whole && !testCase.expect.some((rule) => key in rule))
        scope.at("with_skill_only").warn(`names ${key}, which "expect" does not have`);
    }
    // Cross-check only files without errors. An invalid key was dropped, so these checks would report false problems.
    if (whole && suite.whole) {
      checkHidden(testCase, scope);
      checkConversation(testCase, suite.written.user_simulator !== undefined, scope);
      if (written.threshold !== undefined) checkThreshold(testCase, scope.at("threshold"));
      checkMockedHosts(written.mocks, isClosed, scope.at("mocks"));
      checkHttpRules(listChecks(testCase), testCase.mocks, scope);
      checkRules(testCase, skillNames, {
        turns: scope.at("input", "turns"),
        judges: written.judges || written.judge?.type ? scope : suite.scope,
        expect: (rule) => (expect.includes(rule) ? suite.scope.at("cases", "defaults", "expect") : scope.at("expect")),
      });
    }
    if ((whole || written.mcp) && (suite.whole || mcp?.servers)) checkReference(testCase, skillNames, scope);
    return testCase;
  };
}

export function skipReason(written: WrittenCase["skip"] = false): string | undefined {
  const text = String(written).trim();
  if (/^(false|no|off|)$/i.test(text)) return undefined;
  return /^(true|yes|on)$/i.test(text) ? 'the case says "skip: true"' : text;
}

function positive(value: number | undefined): number | undefined {
  return value !== undefined && value > 0 ? value : undefined;
}

function resolveInput(
  { prompt = "", attachments, turns = [] }: WrittenCase["input"] = {},
  scope: Scope,
): Case["input"] {
  if (turns.length > 0)
    return { type: "turns", turns: turns.map((turn, index) => resolveTurn(turn, scope.at("turns", index))) };
  return { type: "prompt", prompt, attachments: resolveAttachments(attachments, scope.at("attachments")) };
}

function resolveTurn(written: WrittenTurn, scope: Scope): Turn {
  const { content, respond, attachments, timeout_seconds, post_condition: post, capture } = written;
  return {
    ...(content?.trim() ? { type: "content", text: content } : { type: "respond", text: respond ?? "" }),
    attachments: resolveAttachments(attachments, scope.at("attachments")),
    timeoutSeconds: timeout_seconds || undefined,
    postCondition: post && {
      check: {
        kind: "text",
        of: "reply",
        all: post.must_contain_all,
        any: post.must_contain_any,
        not: post.must_not_contain,
      },
      onFail: post.on_fail,
    },
    capture: capture.map(({ variable, pattern, jsonpath = "" }) =>
      pattern ? { variable, pattern } : { variable, jsonpath },
    ),
  };
}

function resolveContext(written: WrittenCase["context"] = {}, scope: Scope): Omit<Context, "copies"> {
  const { repo_fixture: fixture, files = {}, git = {} } = written;
  const { init = false, remotes = [], apply_diff: diff } = git;
  if (remotes.length > 0 && !init && !git.url) scope.at("git", "remotes").error(`needs "init: true"`);
  for (const [path, text] of Object.entries(files)) {
    if (!text.startsWith("evals/") || readPathKind(join(scope.root, text)) !== "file") continue;
    scope.at("files", path).warn(`will hold the text "${text}", and not that file. Name its folder in repo_fixture`);
  }
  return {
    repoFixture: fixture ? existing(fixture, "folder", scope.at("repo_fixture")) : undefined,
    files,
    git: {
      init,
      remotes,
      commit: git.commit?.toLowerCase(),
      checkout: git.checkout || undefined,
      applyDiff: diff ? existing(diff, "file", scope.at("git", "apply_diff")) : undefined,
    },
  };
}

function checkHidden(testCase: Case, scope: Scope): void {
  const { repoFixture } = testCase.context;
  const shown = listHiddenFolders(testCase).find((folder) => repoFixture && isWithin(repoFixture, folder));
  if (!shown) return;
  const message = `holds ${slashed(scope.root, shown)}, the judge's files, so the agent would see them. Move them out of it`;
  scope.at("context", "repo_fixture").error(message);
}

function checkConversation({ input, scenario, maxTurns }: Case, hasSimulator: boolean, scope: Scope): void {
  const turns = input.type === "turns" ? input.turns : [];
  const respond = turns.findIndex((turn) => turn.type === "respond");
  if (!hasSimulator && (scenario || respond >= 0)) {
    const here = scenario ? scope.at("user_simulator", "scenario") : scope.at("input", "turns", respond, "respond");
    here.error("needs a user_simulator block in the eval file");
  }
  if (scenario && turns.length > 0 && respond < 0) {
    scope.at("user_simulator", "scenario").warn(`has no effect, since no turn has "respond"`);
  }
  turns.forEach(({ type, text }, index) => {
    const captured = turns.slice(0, index).flatMap(({ capture }) => capture.map(({ variable }) => variable));
    for (const [written, name = ""] of text.matchAll(TURN_VARIABLE)) {
      if (captured.includes(name)) continue;
      const message = `uses ${written}, which no earlier turn captures, so the case will be an ERROR.`;
      scope.at("input", "turns", index, type).warn(message + didYouMean(name, captured));
    }
    for (const [written, name = ""] of text.matchAll(SPACED_TURN_VARIABLE)) {
      if (!captured.includes(name)) continue;
      const message = `has ${written}, which is sent as it stands. For what was captured, write {{${name}}}`;
      scope.at("input", "turns", index, type).warn(message);
    }
  });
  if (turns.length > maxTurns) {
    scope
      .at("input", "turns")
      .warn(`has ${turns.length} turns but max_turns is ${maxTurns}, so the case will be an ERROR`);
  }
}
