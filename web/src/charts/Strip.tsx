import type { Tone } from "@/ui/tones";
import styles from "./Strip.module.css";

interface Props {
  /** What the strip amounts to, for those who cannot see it. */
  label: string;
  cells: { tone: Tone; title: string }[];
  tall?: boolean;
}

/** A mark for each day, oldest first. Those that went wrong stand taller. */
export function Strip({ label, cells, tall = false }: Props) {
  return (
    <div className={tall ? styles.tall : styles.strip} role="img" aria-label={label}>
      {cells.map(({ tone, title }) => (
        <span key={title} data-tone={tone} title={title} />
      ))}
    </div>
  );
}
