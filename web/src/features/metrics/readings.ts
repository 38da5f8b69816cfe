import type { Schemas } from "@/api/client";
import type { Reading } from "@/charts/scales";
import type { Tally } from "@/charts/ShareChart";
import { secondsBetween } from "@/lib/time";

const INTERVALS = ["update_interval_seconds", "run_interval_seconds"];

/** An interval that is overdue has no point until it ends, so it is drawn as far as it has got. */
export function readingsOf(
  { metric, points, findings }: Schemas["MetricHistory"],
  now: number,
): Reading[] {
  const last = points.at(-1);
  const overdue = findings.find(({ resolved_at }) => !resolved_at);
  if (!INTERVALS.includes(metric) || !last || !overdue) return points;
  const at = new Date(now).toISOString();
  return [
    ...points,
    { at, value: secondsBetween(last.at, now), status: overdue.level, reason: "Still waiting" },
  ];
}

export function tallyOf({ at, detail }: Schemas["Point"]): Tally {
  const entries = Object.entries(detail ?? {});
  return { at, counts: new Map(entries.map(([value, rows]) => [value, Number(rows)])) };
}
