import { number, sentenceCase } from "@/lib/format";
import { SEVERITIES } from "@/lib/vocabulary";
import styles from "./Status.module.css";
import { lookOf, type Tone } from "./tones";

interface Props {
  value: string;
  /** How many have this value. */
  count?: number;
  pill?: boolean;
}

const counted = (label: string, count?: number) =>
  count === undefined ? label : `${number(count)} ${label.toLowerCase()}`;

/** A health, state, level or result, as a shape and a word. */
export function Status({ value, count, pill = false }: Props) {
  const { tone, Icon, label } = lookOf(value);
  return (
    <span className={pill ? styles.pill : styles.status} data-tone={tone}>
      <Icon aria-hidden />
      {counted(label, count)}
    </span>
  );
}

export function StatusIcon({ value }: { value: string }) {
  const { tone, Icon, label } = lookOf(value);
  return (
    <span className={styles.icon} data-tone={tone} role="img" aria-label={label} title={label}>
      <Icon aria-hidden />
    </span>
  );
}

const SEVERITY_TONES: Record<string, Tone> = {
  critical: "failing",
  high: "failing",
  medium: "warning",
};

export function Severity({ value, count, pill = false }: Props) {
  const lit = SEVERITIES.toReversed().findIndex((each) => each === value);
  return (
    <span
      className={pill ? styles.pill : styles.status}
      data-tone={SEVERITY_TONES[value] ?? "neutral"}
    >
      <svg width="14" height="14" fill="currentColor" aria-hidden>
        {[4, 6.5, 9, 12].map((height, bar) => (
          <rect
            key={bar}
            x={bar * 3.7}
            y={13 - height}
            width="2.6"
            height={height}
            rx="0.8"
            opacity={bar <= lit ? 1 : 0.25}
          />
        ))}
      </svg>
      {counted(sentenceCase(value), count)}
    </span>
  );
}
