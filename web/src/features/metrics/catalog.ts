import { bytes, compact, duration, type Format, percent, sentenceCase } from "@/lib/format";

const METRICS: Record<string, [label: string, format: Format]> = {
  row_count: ["Rows per period", compact],
  rows_so_far: ["Rows so far today", compact],
  total_rows: ["Total rows", compact],
  total_bytes: ["Total size", bytes],
  rows_written: ["Rows written", compact],
  bytes_written: ["Bytes written", bytes],
  age_seconds: ["Age of the newest row", duration],
  update_interval_seconds: ["Time between writes", duration],
  null_share: ["Nulls", percent],
  distinct_count: ["Distinct", compact],
  categories: ["Share of each value", compact],
  min: ["Minimum", compact],
  max: ["Maximum", compact],
  p05: ["5th percentile", compact],
  p25: ["25th percentile", compact],
  p50: ["Median", compact],
  p75: ["75th percentile", compact],
  p95: ["95th percentile", compact],
  duration_seconds: ["Duration", duration],
  scheduling_lag_seconds: ["Scheduling lag", duration],
  run_interval_seconds: ["Time between runs", duration],
};

export function describeMetric(metric: string) {
  const [label, format] = METRICS[metric] ?? [sentenceCase(metric), compact];
  return { label, format };
}
