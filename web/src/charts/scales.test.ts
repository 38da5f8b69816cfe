import { expect, test } from "vitest";
import { labelsThatFit, type Reading, valueAxis } from "./scales";

const series = (...values: number[]): Reading[] => values.map((value) => ({ at: "", value }));

test("a count starts at zero, unless that would flatten it", () => {
  expect(valueAxis(series(120, 480, 510)).domain[0]).toBe(0);
  expect(valueAxis(series(10_010, 10_090)).domain).toEqual([10_000, 10_100]);
});

test.each([0, 7, -3])("a series that stays at %d still has a range", (value) => {
  const [bottom = NaN, top = NaN] = valueAxis(series(value, value)).domain;
  expect(bottom).toBeLessThanOrEqual(value);
  expect(top).toBeGreaterThan(value);
});

test("a very wide band does not squash the line", () => {
  const readings = series(90, 100).map((each) => ({ ...each, low: -1e6, high: 1e6 }));
  expect(valueAxis(readings).domain).toEqual([0, 150]);
});

test("durations have ticks at whole hours", () => {
  const { ticks } = valueAxis(series(600, 20_000), { isDuration: true });
  expect(ticks.map((tick) => tick / 3600)).toEqual([0, 2, 4, 6]);
});

test.each([
  ["Dec 11", [60, 120, 180, 240, 300]],
  ["Dec 11, 2026", [60, 180]],
])("labels such as %s neither touch nor are cut off", (text, kept) => {
  const ticks = [60, 120, 180, 240, 300].map((x) => ({ x, text }));
  expect(labelsThatFit(ticks, 320).map(({ x }) => x)).toEqual(kept);
  expect(labelsThatFit(ticks.slice(0, 1), 320)).toHaveLength(1);
});
