import { percent, sum } from "@/lib/format";
import { day, moment } from "@/lib/time";
import styles from "./ShareChart.module.css";

const SHADES = [0.85, 0.58, 0.38, 0.22];
const OTHER = 0.1;

export interface Tally {
  at: string;
  counts: Map<string, number>;
}

/** The share of each of a column's commonest values over time. */
export function ShareChart({ label, tallies }: { label: string; tallies: Tally[] }) {
  const [first, last] = [tallies[0], tallies.at(-1)];
  if (!first || !last) return null;
  const values = [...new Set(tallies.flatMap(({ counts }) => [...counts.keys()]))];
  const overall = (value: string) => sum(tallies.map(({ counts }) => counts.get(value) ?? 0));
  const named = values.toSorted((a, b) => overall(b) - overall(a)).slice(0, SHADES.length);

  function sharesOf({ counts }: Tally) {
    const total = sum(counts.values()) || 1;
    const shares = named.map((name, rank) => ({
      name,
      share: (counts.get(name) ?? 0) / total,
      opacity: SHADES[rank],
    }));
    const rest = sum(
      [...counts].filter(([name]) => !named.includes(name)).map(([, count]) => count),
    );
    const other = { name: "Other", share: rest / total, opacity: OTHER };
    return values.length > named.length ? [...shares, other] : shares;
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
