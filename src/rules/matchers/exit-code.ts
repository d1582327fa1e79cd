import * as z from "zod";
import { matcher } from "../matcher.js";

export const exitCode = matcher({
  schema: z.number().int(),
  check: (wanted, { conduct }) => ({
    holds: conduct.exitCode === wanted,
    expected: `exit code ${wanted}`,
    actual: `exit code ${conduct.exitCode}`,
  }),
});
