import { expect, test } from "vitest";
import { splitName, webUrl } from "./names";

test.each([
  ["shop.gold.orders", "shop.gold.", "orders"],
  ["landing/clicks.json", "landing/", "clicks.json"],
  ["landing/clicks/", "landing/", "clicks/"],
  ["shop.marts.orders.build.run", "shop.marts.", "orders.build.run"],
  ["orders", "", "orders"],
  ["/", "", "/"],
])("%s is %j and %j", (name, prefix, last) => {
  expect(splitName(name)).toEqual({ prefix, last });
});

test.each([
  "javascript:alert(1)",
  " JaVa\nScript:alert(1)",
  "data:text/html,<b>",
  "file:///etc/hosts",
  "//example.com",
  "/incidents/1",
  "",
])("%j is no link", (text) => {
  expect(webUrl(text)).toBeUndefined();
});

test("http and https are links", () => {
  expect(webUrl("HTTPS://example.com/a b")).toBe("https://example.com/a%20b");
  expect(webUrl("http://example.com")).toBe("http://example.com/");
});
