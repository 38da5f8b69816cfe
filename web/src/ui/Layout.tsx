import clsx from "clsx";
import type { ReactNode } from "react";
import styles from "./Layout.module.css";

interface Props {
  children: ReactNode;
}

export function Stack({ children, tight = false }: Props & { tight?: boolean }) {
  return <div className={clsx(styles.stack, tight && styles.tight)}>{children}</div>;
}

export function Row({ children, end = false }: Props & { end?: boolean }) {
  return <div className={clsx(styles.row, end && styles.end)}>{children}</div>;
}

/** Two equal columns, or one where there is no room. */
export function Halves({ children }: Props) {
  return <div className={styles.halves}>{children}</div>;
}

/** A wide column and a narrow one, which goes below where there is no room. */
export function WithAside({ children, aside }: Props & { aside: ReactNode }) {
  return (
    <div className={styles.withAside}>
      <Stack>{children}</Stack>
      <Stack>{aside}</Stack>
    </div>
  );
}
