import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, sep } from "node:path";
import { isWithin } from "../../base/files/confine.js";
import { listNames } from "../../base/files/folder.js";
import { isExecutable } from "../../base/files/programs.js";
import { readPathKind } from "../../base/files/text-file.js";
import { tryTo } from "../../base/files/try-to.js";
import { isSecretName } from "../../base/secrets/names.js";
import type { Variables } from "../types.js";
import { locateUserPackages } from "./installs.js";
import type { Mount } from "./mounts.js";
import { isSystemPath } from "./system.js";

/** What programs load from beside their `bin`. Settings and logins lie there too, under other names. */
const CODE = ["lib", "lib64", "libexec", "include", "pyvenv.cfg"];
/** The rest of one tool's own folder: its data, and that of conda, Go, Java and Maven. */
const DATA = splitWords(`bin sbin share ssl conda-meta etc/fonts pkg/tool pkg/include release jmods boot conf/security
  conf/logging conf/logging.properties conf/net.properties`);
/** More of it, for a prefix that has the first of these: Go's and Homebrew's. */
const EXTRAS = [splitWords("go.env VERSION src"), splitWords("Cellar opt etc Homebrew Library")];
const PRIVATE_FILE = /^(\.env.*|\.\w+rc|\.git-credentials|id_.+|.+\.(pem|key))$/;
const CERTIFICATES =
  splitWords(`NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT
  GIT_SSL_CAINFO GIT_SSL_CAPATH AWS_CA_BUNDLE CARGO_HTTP_CAINFO NPM_CONFIG_CAFILE npm_config_cafile`);
/** Variables that say where a tool, its libraries or its data lie. */
const TOOL_VARIABLES = splitWords(`LD_LIBRARY_PATH LD_PRELOAD LIBRARY_PATH CPATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH
  PYTHONPATH PYTHONHOME VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT UV_PYTHON_INSTALL_DIR PIP_FIND_LINKS PIP_CONSTRAINT
  NODE_PATH NVM_DIR COREPACK_HOME PLAYWRIGHT_BROWSERS_PATH PUPPETEER_CACHE_DIR PUPPETEER_EXECUTABLE_PATH CHROME_BIN CHROME_PATH
  JAVA_HOME CLASSPATH MAVEN_HOME M2_HOME GRADLE_HOME ANDROID_HOME ANDROID_SDK_ROOT SPARK_HOME FLUTTER_ROOT
  GOROOT GOMODCACHE RUSTUP_HOME DOTNET_ROOT GEM_HOME GEM_PATH RUBYLIB PERL5LIB R_HOME R_LIBS R_LIBS_SITE R_LIBS_USER
  JULIA_DEPOT_PATH CUDA_HOME CUDA_PATH TESSDATA_PREFIX NLTK_DATA FONTCONFIG_PATH`);
/** A distribution's own scripts need nothing from elsewhere. */
const DISTRIBUTION = /^(\/usr)?\/s?bin$/;
/** WSL puts Windows' PATH on Linux's: thousands of files on a slow disk, which a sandbox cannot start. */
const OF_WINDOWS = /^\/mnt\/[a-z]\/(?!.*\/(\.?venv\/bin|node_modules\/\.bin)\/?$)/;
const MAX_LAUNCHER_BYTES = 16_384;

const known = new Map<string, Mount[]>();

/** What the tools on the user's PATH need besides the system, also from the `hidden` folders, and none of the credentials beside them. */
export function showTools(env: Variables, home: string, hidden: string[]): Mount[] {
  const key = JSON.stringify([env.PATH, home, hidden]);
  const mounts = known.get(key) ?? findTools(env, home, hidden);
  known.set(key, mounts);
  // Variables that name a path are read from the process, since `env` has a checkout's too.
  return [...mounts, ...CERTIFICATES.flatMap((name) => process.env[name] || []).map(implied)];
}

/** The folders that are shown whole, unless they are private. */
export function listToolFolders(env: Variables): string[] {
  return [...listPathFolders(env), ...listNamedByVariables()];
}

export function listPathFolders({ PATH }: Variables): string[] {
  const isOfWindows = (folder: string): boolean => "WSL_DISTRO_NAME" in process.env && OF_WINDOWS.test(folder);
  return [...new Set(PATH?.split(delimiter))].filter((folder) => isAbsolute(folder) && !isOfWindows(folder));
}

function listNamedByVariables(): string[] {
  return TOOL_VARIABLES.flatMap((name) => process.env[name]?.split(delimiter) ?? [])
    .filter((path) => isAbsolute(path))
    .map((path) => path.replace(/\/\*$/, ""));
}

/** What the user's variables name. A project is often on PYTHONPATH, so these uncover nothing that is `hidden`. */
export function showNamedTools(home: string, hidden: string[]): Mount[] {
  const named = listNamedByVariables().filter((path) => !hidden.some((cover) => isWithin(real(cover), real(path))));
  const paths = named.flatMap((path) =>
    // A browser loads its data from beside itself.
    isExecutable(path) ? [path, dirname(real(path)), ...followProgram(path, home)] : path,
  );
  return [...paths.map(implied), ...paths.filter((path) => !isSystemPath(real(path))).flatMap(maskCredentials)];
}

function findTools(env: Variables, home: string, hidden: string[]): Mount[] {
  const covers = hidden.map(real);
  const isCovered = (path: string): boolean =>
    !isSystemPath(path) || covers.some((cover) => `${path}/`.startsWith(`${cover}/`));
  const isHidden = (path: string): boolean => isCovered(path) || isCovered(real(path));
  const onPath = listPathFolders(env).filter((folder) => ![...covers, "/"].includes(real(folder)));
  const folders = onPath.filter(isHidden);
  const wholes = folders.flatMap((folder) => [folder, ...findManager(folder, home)]);
  // A program in a system folder may lead out of the system.
  const ofSystem = [...new Set(onPath.filter((folder) => !isHidden(folder)).map(real))].flatMap((folder) =>
    DISTRIBUTION.test(folder) ? listLinks(folder).filter(isHidden).filter(isExecutable) : listPrograms(folder),
  );
  const paths = [
    ...wholes,
    ...folders.flatMap((folder) => [...findPrefix(real(folder), home), ...findToolchains(folder, home)]),
    ...[...folders.flatMap(listPrograms), ...ofSystem].flatMap((program) => followProgram(program, home)),
    locateUserPackages(home),
  ];
  return [
    ...[...new Set(paths)].filter(readPathKind).filter(isHidden).map(implied),
    ...wholes.flatMap(maskCredentials),
  ];
}

/** A program that skill-up starts, and what it cannot start without. */
export function findInstall(program: string, home: string): string[] {
  return [program, real(program)].flatMap((file) => [file, ...findPrefix(dirname(file), home, CODE)]);
}

/** The home and `~/.local` are shared by many programs, which keep logins in `share`. */
function findPrefix(folder: string, home: string, parts = [...CODE, ...DATA]): string[] {
  if (!/^s?bin$/.test(basename(folder))) return [];
  const prefix = dirname(folder);
  const extras = EXTRAS.filter(([mark = ""]) => readPathKind(join(prefix, mark))).flat();
  return (isShared(prefix, home) ? CODE : [...parts, ...extras]).map((part) => join(prefix, part));
}

function isShared(folder: string, home: string): boolean {
  return [".", ".local", ".local/share", ".config"].some((name) => real(join(home, name)) === real(folder));
}

/** pyenv, rbenv, asdf and mise keep their versions beside their shims, and conda its environments beside `condabin`. */
function findManager(folder: string, home: string): string[] {
  return /^(shims|condabin)$/.test(basename(folder)) && !isShared(dirname(folder), home) ? [dirname(folder)] : [];
}

/** Where the launchers in a folder look for the real programs. */
function findToolchains(folder: string, home: string): string[] {
  const has = (name: string): boolean => isExecutable(join(folder, name));
  return [
    ...(has("rustup") || has("cargo") ? [process.env.RUSTUP_HOME || join(home, ".rustup")] : []),
    ...(has("volta-shim") ? ["tools", "layout.v3", "layout.v4"].map((name) => join(dirname(folder), name)) : []),
    ...(basename(folder) === "shims" ? [join(home, ".tool-versions")] : []),
  ];
}

export function listLinks(folder: string): string[] {
  const entries = tryTo(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
}

function listPrograms(folder: string): string[] {
  return listNames(folder)
    .map((name) => join(folder, name))
    .filter(isExecutable);
}

/** What a program on PATH leads to: a link's package or prefix, a script's interpreter, and its data in `share`. */
export function followProgram(program: string, home: string): string[] {
  const file = real(program);
  const script = readLauncher(file);
  const interpreter = /^#!\s*(\/\S+)/.exec(script)?.[1];
  const data = join("share", basename(file));
  const modules = file.indexOf(`${sep}node_modules${sep}`);
  return [
    ...(file === program ? [] : [program, ...findPrefix(dirname(file), home)]),
    ...(modules >= 0 ? [join(file.slice(0, modules), "node_modules")] : []),
    ...(/^(dist|libexec)$/.test(basename(dirname(file))) ? [dirname(file)] : []),
    ...(interpreter && isExecutable(interpreter) ? findInstall(interpreter, home) : []),
    ...(script.includes(data) ? listWithoutCredentials(join(dirname(file), "..", data)) : []),
  ];
}

function readLauncher(file: string): string {
  return tryTo(() => (statSync(file).size <= MAX_LAUNCHER_BYTES ? readFileSync(file, "utf8") : "")) ?? "";
}

function listWithoutCredentials(folder: string): string[] {
  return listNames(folder)
    .filter((name) => !holdsCredentials(name))
    .map((name) => join(folder, name));
}

/** For a folder that is shown whole. A program may have any name. */
function maskCredentials(folder: string): Mount[] {
  const entries = tryTo(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.flatMap((entry): Mount[] => {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink() || !holdsCredentials(entry.name) || isExecutable(path)) return [];
    return [entry.isDirectory() ? { kind: "hidden", path } : { kind: "replaced", path, source: "/dev/null" }];
  });
}

export function holdsCredentials(name: string): boolean {
  return PRIVATE_FILE.test(name) || isSecretName(name.replace(/\.(json|toml|ya?ml|txt)$/, ""));
}

function splitWords(text: string): string[] {
  return text.split(/\s+/);
}

function implied(path: string): Mount {
  return { kind: "implied", path };
}

function real(path: string): string {
  return tryTo(() => realpathSync.native(path)) ?? path;
}
