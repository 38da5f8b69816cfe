import {
  BellOff,
  Circle,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleSlash,
  CircleX,
  Clock,
  Eye,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from "lucide-react";
import { sentenceCase } from "@/lib/format";

export type Tone = "neutral" | "ok" | "warning" | "failing" | "accent";

// Each tone has shapes of its own, so that colour is never the only sign.
const LOOKS: [Tone, LucideIcon, string[]][] = [
  ["ok", CircleCheck, ["ok", "passed", "met", "completed", "delivered", "resolved"]],
  ["ok", CircleCheck, ["no_known_problem"]],
  ["warning", TriangleAlert, ["warning", "at_risk", "retrying"]],
  ["warning", Clock, ["not_refreshed"]],
  ["failing", CircleX, ["failing", "failed", "breached", "error", "bad_data", "set_aside"]],
  ["neutral", CircleDot, ["open"]],
  ["neutral", Eye, ["acknowledged"]],
  ["neutral", CircleDashed, ["learning"]],
  ["neutral", LoaderCircle, ["running"]],
  ["neutral", Clock, ["waiting", "pending"]],
  ["neutral", BellOff, ["active"]],
  ["neutral", CircleSlash, ["skipped", "aborted", "expired", "excluded"]],
];

/** How a health, state, level or result looks. One that is not known here is neutral. */
export function lookOf(value: string) {
  const [tone, Icon] = LOOKS.find(([, , values]) => values.includes(value)) ?? ["neutral", Circle];
  return { tone, Icon, label: value === "ok" ? "Healthy" : sentenceCase(value) };
}
