// A custom engine that times a mocked command, in turns with an empty Node process.
import { execFileSync } from "node:child_process";

const times = { greeting: "hello", mock: [], node: [] };
const time = (file, args) => {
  const start = performance.now();
  execFileSync(file, args);
  return performance.now() - start;
};

for (let round = 0; round < 31; round++) {
  times.mock.push(time("gh", ["pr", "checks"]));
  times.node.push(time(process.execPath, ["-e", "0"]));
}
console.log(JSON.stringify(times));
