import { homedir } from "node:os";
import { resolve } from "node:path";
import { kindOf } from "../files/text-file.js";
import { containerShape, type WrittenEval } from "./schema/eval.js";
import { missing, type Scope, warnUnused } from "./scope.js";
import type { Environment } from "./types.js";

type Written = NonNullable<WrittenEval["environment"]>;

export function resolveEnvironment(written: Written, plain: Environment, scope: Scope): Environment {
  const { type, env = {}, expose = [] } = written;
  if ("SKILL_UP_VARIANT" in env) scope.at("env", "SKILL_UP_VARIANT").error("is set by the runner; remove it");
  if (type === "docker" || type === "opensandbox") checkContainer(written, scope);
  else warnUnused(written, Object.keys(containerShape), scope, "outside docker and opensandbox");
  if (type !== "sandbox") warnUnused(written, ["expose"], scope, "unless the run is in a sandbox");
  checkNetwork(written, scope);
  return {
    type,
    env,
    setupSteps: written.setup_steps?.map((step) => step.run) ?? [],
    agentHome: written.agent_home ?? plain.agentHome,
    cleanupSessions: written.cleanup_sessions ?? plain.cleanupSessions,
    expose: expose.map((path, index) => {
      const absolute = resolve(scope.root, path.replace(/^~(?=\/|$)/, homedir));
      if (type === "sandbox" && !kindOf(absolute)) scope.at("expose", index).error(missing(path, scope));
      return absolute;
    }),
    networkPolicy: written.network_policy,
  };
}

function checkContainer({ type, image, workspace_mount: mount }: Written, scope: Scope): void {
  scope.at("type").warn(`is ${type}, which skill-up does not run. Use --runtime none or --runtime sandbox`);
  if (type !== "docker") return;
  if (!image?.trim()) scope.at("image").error("is required for docker");
  if (mount && !mount.startsWith("/")) scope.at("workspace_mount").error("must be an absolute path");
}

function checkNetwork({ type, network_policy: policy, allowed_egress: hosts = [] }: Written, scope: Scope): void {
  if (policy && (type === "none" || type === "sandbox" || (type === "docker" && policy !== "deny_all"))) {
    scope.at("network_policy").error(`is ${policy}, which the environment type ${type} cannot enforce`);
  } else if (policy === "allow_declared" && hosts.length === 0) {
    scope.at("allowed_egress").error("is required with network_policy: allow_declared");
  }
  if (policy !== "allow_declared" && hosts.length > 0) {
    scope.at("allowed_egress").error("needs network_policy: allow_declared");
  }
}
