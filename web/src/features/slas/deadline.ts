import type { Schemas } from "@/api/client";

/** The nearest of an SLA's deadlines. */
export const dueAt = ({ deadlines }: Schemas["Sla"]) =>
  deadlines.map(({ due_at }) => due_at).toSorted()[0] ?? null;
