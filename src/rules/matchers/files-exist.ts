import * as z from "zod";
import { checkExistence, pathSchema } from "../files.js";
import { matcher } from "../matcher.js";

const paths = z.array(pathSchema);

export const filesExist = matcher({
  schema: paths,
  check: (wanted, subject) => checkExistence(wanted, true, subject),
  facts: () => ({ readsFiles: true }),
});

export const filesNotExist = matcher({
  schema: paths,
  check: (unwanted, subject) => checkExistence(unwanted, false, subject),
  facts: () => ({ forbidsOnly: true, readsFiles: true }),
});
