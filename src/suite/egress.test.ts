import { expect, test } from "vitest";
import { covers, parseEgress } from "./egress.js";

test.each([
  ["API.Example.test.", { host: "api.example.test", port: undefined }],
  ["*.example.test:8443", { host: "*.example.test", port: 8443 }],
  ["bücher.test", { host: "xn--bcher-kva.test", port: undefined }],
  ["192.0.2.1", { host: "192.0.2.1", port: undefined }],
  ["[::1]:5432", { host: "::1", port: 5432 }],
])("%s is a rule", (written, rule) => expect(parseEgress(written)).toEqual(rule));

test.each(["*", "*example.test", "a.*.test", "a.test,b.test", "a.test:0", "a.test:70000", "me@a.test", "*.192.0.2.1"])(
  "%s is no rule",
  (written) => expect(parseEgress(written).problem).toContain("Write a host as"),
);

test.each(["localhost", "127.0.0.1", "127.1"])("%s needs a port", (written) =>
  expect(parseEgress(written).problem).toContain("Add a port"),
);

test("a wildcard covers the names below its domain, and no others", () => {
  const names = ["a.x.test", "a.b.x.test", "x.test", "ax.test", "a.x.test.y.test"];
  expect(names.filter((name) => covers(parseEgress("*.x.test"), name))).toEqual(["a.x.test", "a.b.x.test"]);
});
