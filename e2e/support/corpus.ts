import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";

const CORPUS = resolve(import.meta.dirname, "../../../shared/corpus");
const INDEX = resolve(CORPUS, "index.tsv");

export const hasCorpus = existsSync(INDEX);
if (!hasCorpus) console.warn(`Skipping the public suites: there is no ${INDEX}`);

/** The public eval files of these kinds, each with its stated number of cases. */
export function corpusFiles(...kinds) {
  return (hasCorpus ? readFileSync(INDEX, "utf8").trim().split("\n") : [])
    .map((line) => line.split("\t"))
    .filter(([, , , kind]) => kinds.includes(kind))
    .map(([repo, , , , path, cases]) => {
      const name = `${repo.replace("/", "+")}/${path}`;
      return { name, file: resolve(CORPUS, name), cases: Number(cases) };
    });
}
