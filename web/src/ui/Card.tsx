import { type ReactNode, useId } from "react";
import { Row } from "./Layout";
import styles from "./Card.module.css";

interface Props {
  title?: string;
  note?: ReactNode;
  actions?: ReactNode;
  /** For content that runs to the card's edges, such as a table. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, note, actions, flush = false, children }: Props) {
  const id = useId();
  return (
    <section className={styles.card} aria-labelledby={title && id}>
      {title && (
        <header className={styles.header}>
          <h2 id={id}>{title}</h2>
          <span className={styles.note}>{note}</span>
          {actions && <Row>{actions}</Row>}
        </header>
      )}
      <div className={flush ? styles.flush : styles.padded}>{children}</div>
    </section>
  );
}

/** Controls across the top of a flush card. */
export function Toolbar({ children }: { children: ReactNode }) {
  return (
    <div className={styles.toolbar}>
      <Row>{children}</Row>
    </div>
  );
}
