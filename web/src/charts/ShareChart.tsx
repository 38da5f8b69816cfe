import { percent, sum } from "@/lib/format";
import { day, moment } from "@/lib/time";
import styles from "./ShareChart.module.css";

const SHADES = [0.85, 0.58, 0.38, 0.22];
const OTHER = 0.1;

export interface Tally {
  at: string;
  counts: Map<string, number>;
  /** Rows whose value was not kept. */
  other: number;
}

/** The share of each of a column's commonest values over time. */
export function ShareChart({ label, tallies }: { label: string; tallies: Tally[] }) {
  const [first, last] = [tallies[0], tallies.at(-1)];
  if (!first || !last) return null;
  const values = [...new Set(tallies.flatMap(({ counts }) => [...counts.keys()]))];
  const overall = (value: string) => sum(tallies.map(({ counts }) => counts.get(value) ?? 0));
  const named = values.toSorted((a, b) => overall(b) - overall(a)).slice(0, SHADES.length);

  const hasOthers = values.length > named.length || tallies.some(({ other }) => other > 0);

  function sharesOf({ counts, other }: Tally) {
    const total = sum(counts.values()) + other || 1;
    const shares = named.map((name, rank) => ({
      name,
      share: (counts.get(name) ?? 0) / total,
      opacity: SHADES[rank],
    }));
    const rest = Math.max(1 - sum(shares.map(({ share }) => share)), 0);
    return hasOthers ? [...shares, { name: "Other", share: rest, opacity: OTHER }] : shares;
  }

  return (
    <figure className={styles.chart} aria-label={label}>
      <div className={styles.bars} aria-hidden>
        {tallies.map((tally) => (
          <div key={tally.at}>
            {sharesOf(tally).map(({ name, share, opacity }, rank) => (
              <span
                key={rank}
                style={{ flexGrow: share, opacity }}
                title={`${moment(tally.at)}: ${name}, ${percent(share)}`}
              />
            ))}
          </div>
        ))}
      </div>
      <div className={styles.axis}>
        <span>{day(first.at)}</span>
        <span>{day(last.at)}</span>
      </div>
      <ul className={styles.legend} aria-label="The newest shares">
        {sharesOf(last).map(({ name, share, opacity }, rank) => (
          <li key={rank}>
            <span style={{ opacity }} />
            {name} <strong>{percent(share)}</strong>
          </li>
        ))}
      </ul>
    </figure>
  );
}
