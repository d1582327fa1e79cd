import { expect, test } from "vitest";
import { parseProxy } from "./proxy-login.js";

const TOKEN = "made-up-token-0123456789";

test.each([
  ["http://ann:p%40ss@proxy.test:3128/", "http proxy.test 3128 ann p@ss"],
  ["ann:pass@proxy.test:3128", "http proxy.test 3128 ann pass"],
  ["HTTPS://ann@corp.test:a#b/c@d%@proxy.test", "https proxy.test 443 ann@corp.test a#b/c@d%"],
  ["socks5h://ann:pass@[::1]", "socks5h ::1 1080 ann pass"],
  [`http://${TOKEN}:@proxy.test`, `http proxy.test 80 ${TOKEN} `],
])("%s has a login", (value, parts) => {
  const { scheme, host, port, login } = parseProxy(value);
  expect([scheme, host, port, login.user, login.password].join(" ")).toBe(parts);
});

test.each(["", "localhost,.test", "http://proxy.test:3128", "http://:@proxy.test", "http://ann@proxy.test"])(
  "'%s' has no secret",
  (value) => expect(parseProxy(value)).toBeUndefined(),
);
