import type { ReactNode } from "react";
import styles from "./List.module.css";

/** Rows of prose, which unlike a table fit a phone and a narrow column. */
export function List({ children }: { children: ReactNode }) {
  return <ul className={styles.list}>{children}</ul>;
}

interface ItemProps {
  mark?: ReactNode;
  detail?: ReactNode;
  end?: ReactNode;
  children: ReactNode;
}

export function Item({ mark, detail, end, children }: ItemProps) {
  return (
    <li className={styles.item}>
      {mark && <div className={styles.mark}>{mark}</div>}
      <div className={styles.body}>
        <div>{children}</div>
        {detail && <div className={styles.detail}>{detail}</div>}
      </div>
      {end && <div className={styles.end}>{end}</div>}
    </li>
  );
}
