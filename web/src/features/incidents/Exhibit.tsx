import type { ReactNode } from "react";
import styles from "./Cause.module.css";

/** One piece of evidence. */
export function Exhibit({
  title,
  note,
  children,
}: {
  title: string;
  note?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className={styles.exhibit}>
      <header>
        <h3>{title}</h3>
        {note}
      </header>
      {children}
    </section>
  );
}
