import fc from "fast-check";
import { expect, test } from "vitest";
import { redacting } from "../workspace/process/output.js";
import { createRedactor, REDACTED, secretsIn } from "./redactor.js";

test("finds secrets by a variable's name, and credentials in any value", () => {
  const env = {
    MY_API_KEY: "one",
    npmAuthToken: "two",
    PGPASSWORD: "three",
    FLAGS: "--pat ghp_0123456789abcdefgh --fast",
    HTTPS_PROXY: "http://me:four@proxy.invalid:3128",
    MONKEY: "no",
    TOKENIZERS_PARALLELISM: "false",
    SITE: "https://example.invalid:8443/a@b",
    EMPTY_TOKEN: "",
  };
  expect(secretsIn(env)).toEqual(["one", "two", "three", "ghp_0123456789abcdefgh", "me:four"]);
});

test("removes a secret as it is, inside JSON, and without the line end that it was pasted with", () => {
  const secret = 'p"ss\\wörd-123';
  const { text, bytes } = createRedactor([`${secret}\r\n`, "short"]);
  for (const wrap of [String, JSON.stringify, (it) => JSON.stringify(JSON.stringify(it))]) {
    expect(text(wrap(`${secret} short`))).toBe(wrap(`${REDACTED} short`));
  }
  const binary = (middle) => Buffer.concat([Buffer.of(0xff, 0), Buffer.from(middle), Buffer.of(0xfe)]);
  expect(bytes(binary(secret))).toEqual(binary(REDACTED));
});

test("keeps the shape of a result when a secret is one of its words", () => {
  const { value } = createRedactor(["response", "assistant", "Key-012345"]);
  expect(value({ response: "an assistant", role: "assistant", type: "Key-012345", "Key-012345": [1] })).toEqual({
    response: `an ${REDACTED}`,
    role: "assistant",
    type: REDACTED,
    [REDACTED]: [1],
  });
});

test("redacts a stream the same wherever it is cut", () => {
  const secrets = ["secret-one", "secret-one-longer", "zwölf-geheim"];
  const redactor = createRedactor(secrets);
  const pieces = fc.array(fc.constantFrom(...secrets, "secret-", "x", " ", "\n"));
  const property = fc.property(pieces, fc.integer({ min: 1, max: 30 }), (parts, size) => {
    const [whole, chunks] = [Buffer.from(parts.join("")), []];
    const sink = redacting(redactor, [{ write: (chunk) => chunks.push(chunk), end() {} }]);
    for (let at = 0; at < whole.length; at += size) sink.write(whole.subarray(at, at + size));
    sink.end();
    expect(Buffer.concat(chunks).toString()).toBe(redactor.text(parts.join("")));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
