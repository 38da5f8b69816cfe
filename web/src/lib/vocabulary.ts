export const NODE_TYPES = ["dataset", "job", "consumer"] as const;
export type NodeType = (typeof NODE_TYPES)[number];

export const SEVERITIES = ["critical", "high", "medium", "low"] as const;

export const HEALTHS = ["failing", "warning", "ok", "learning", "unknown"] as const;

export const KINDS = [
  "freshness",
  "volume",
  "schema_change",
  "distribution",
  "check_failed",
  "run_failed",
  "run_missed",
  "run_slow",
  "sla_breached",
  "sla_at_risk",
  "source_error",
] as const;
