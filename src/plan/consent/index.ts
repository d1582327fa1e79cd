import { basename, join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../../base/errors/problems.js";
import { isWithin } from "../../base/files/confine.js";
import { printable } from "../../base/text/printable.js";
import { readDefaultRuntime } from "../../runtime/choose.js";
import { PACKAGE_FOLDERS } from "../../suite/packages.js";
import type { Suite } from "../../suite/types.js";
import type { Request } from "../request.js";
import type { Target } from "../targets.js";
import { dropGranted, rememberGrants } from "./memory.js";
import { describePermission, type Permission } from "./permission.js";

/** What one skill, or one file, asks for. */
interface Ask {
  /** Who asks, if it is no suite. */
  title?: string;
  root: string;
  permissions: Permission[];
}

interface Scope {
  /** False for a command that sends no key anywhere. */
  callsModels: boolean;
}

/**
 * Returns once the user has granted all that the targets ask for, and otherwise throws. A command calls it before it
 * copies or starts anything of a suite's.
 */
export async function requireConsent(
  targets: Target[],
  request: Request,
  scope: Scope = { callsModels: true },
): Promise<void> {
  // So that `--resume` and `regrade` can go on as this run began.
  if (request.choices.runtime === "none")
    for (const { suite } of targets) rememberGrants(suite.root, [{ kind: "stored-runtime" }]);
  if (trustsAll(request)) return;
  await obtainGrants(await gatherAsks(targets, request, scope), request);
}

/** The same for a command that has no suite. */
export async function requirePermissions(asks: Ask[], request: Request): Promise<void> {
  if (!trustsAll(request)) await obtainGrants(asks, request);
}

/** Throws if the suite that `--against` names would reach further than today's, and the user has not allowed that. */
export async function vetOldSuite(
  target: Target,
  request: Request,
  scope: Scope = { callsModels: true },
): Promise<void> {
  if (trustsAll(request) || !target.old) return;
  const { today, top, dir } = target.old;
  const list = async (suite: Suite): Promise<Permission[]> => {
    const asks = await gatherAsks(
      [{ ...target, suite, choices: { ...target.choices, against: undefined } }],
      request,
      scope,
    );
    return asks.flatMap(({ permissions }) => permissions);
  };
  const inCheckout = (path: string): string => (isWithin(dir, path) ? join(top, relative(dir, path)) : path);
  const asked = (await list(target.suite)).flatMap((permission): Permission | [] => {
    if (!("path" in permission)) return permission;
    const path = inCheckout(permission.path);
    // Such a link lends it today's installed packages.
    const isLent = permission.kind === "link" && permission.target === path && PACKAGE_FOLDERS.includes(basename(path));
    return isLent ? [] : { ...permission, path };
  });
  // A repository at the user's home is checked out whole, and is still no project.
  const repository = (await import("./paths.js")).findRepository(today.root);
  const { named, declared = [] } = target.suite.privatePaths;
  for (const path of [...named, ...declared].filter((each) => isWithin(dir, each)).map(inCheckout))
    if (!isWithin(repository, path) && !isWithin(today.root, path)) asked.push({ kind: "read", path });
  const granted = await list(today);
  const more = dropGranted(today.root, asked).filter((ask) => !granted.some((grant) => isDeepStrictEqual(grant, ask)));
  if (more.length > 0)
    throw new UsageError(
      `It asks to ${more.map(describePermission).join(", and to ")}.`,
      "To allow this, add --trust.",
    );
}

async function obtainGrants(all: Ask[], request: Request): Promise<void> {
  const asks = all.filter(isOpen);
  if (asks.length === 0) return;
  const { ask } = request.host.consent;
  const list = asks.map(describeAsk).join("");
  if (!ask) throw new UsageError(`${list}Nothing was run.`, "To allow this, add --trust.");
  if (!(await ask(list))) throw new UsageError("Nothing was run.", "To allow this later, add --trust.");
  for (const { root, permissions } of asks) rememberGrants(root, permissions);
}

/** The list for `--dry-run` and `doctor`. Empty if nothing is asked for. */
export async function describeAsks(targets: Target[], request: Request): Promise<string> {
  const asks = await gatherAsks(targets, request, { callsModels: true });
  const needsAnswer = !trustsAll(request) && asks.some(isOpen);
  return asks.map(describeAsk).join("") + (needsAnswer ? "A run will ask you first, or needs --trust.\n" : "");
}

/** Whether a run would ask, or be refused where it cannot ask. */
export async function needsTrust(target: Target, request: Request): Promise<boolean> {
  return !trustsAll(request) && (await gatherAsks([target], request, { callsModels: true })).some(isOpen);
}

function trustsAll(request: Request): boolean {
  return request.host.consent.trusted || choseNone(request);
}

function choseNone({ choices, host: { env } }: Request): boolean {
  return choices.runtime === "none" || readDefaultRuntime(env) === "none";
}

function isOpen({ root, permissions }: Ask): boolean {
  return dropGranted(root, permissions).length > 0;
}

async function gatherAsks(targets: Target[], request: Request, { callsModels }: Scope): Promise<Ask[]> {
  const { findOldLinkPermissions, findPathPermissions } = await import("./paths.js");
  const { findKeyPermissions, findVariablePermissions } = await import("./credentials.js");
  const findPermissions = async (target: Target): Promise<Permission[]> => {
    const unconfined = target.suite.environment.type === "none" && !choseNone(request);
    if (unconfined && target.choices.runtime === "none") return [{ kind: "stored-runtime" }];
    return [
      ...(unconfined ? [{ kind: "unconfined" } as const] : []),
      ...findPathPermissions(target, request),
      ...(await findOldLinkPermissions(target)),
      // A path asks too, wherever it lies: a repository can borrow its objects from any other.
      ...target.suite.cases.flatMap(({ origin }): Permission[] => (origin ? [{ kind: "fetch", url: origin.url }] : [])),
      ...findVariablePermissions(target.suite, request.host.env),
      ...(callsModels ? findKeyPermissions(target, request) : []),
    ];
  };
  const asks: Ask[] = [];
  for (const root of new Set(targets.map(({ suite }) => suite.root))) {
    const all = (await Promise.all(targets.filter(({ suite }) => suite.root === root).map(findPermissions))).flat();
    const permissions = [...new Map(all.map((permission) => [JSON.stringify(permission), permission])).values()];
    if (permissions.length > 0) asks.push({ root, permissions });
  }
  return asks;
}

/** A line break in a file's name must not pass for another line of the list. */
function describeAsk({ title, root, permissions }: Ask): string {
  const lines = [
    `${title ?? `The suite of ${basename(root)}`} asks to:`,
    ...permissions.map((permission) => `  - ${describePermission(permission)}`),
  ];
  return lines.map((line) => `${printable(line).replaceAll("\n", " ")}\n`).join("");
}
