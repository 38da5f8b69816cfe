import type { ReactNode } from "react";
import { Link } from "react-router";
import styles from "./Facts.module.css";

/** Labelled values, one below the other. One without a value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  const given = Object.entries(facts).filter(([, value]) => !!value || value === 0);
  return (
    <dl className={styles.facts}>
      {given.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Headline figures, side by side. */
export function Figures({ children }: { children: ReactNode }) {
  return <div className={styles.figures}>{children}</div>;
}

interface FigureProps {
  label: string;
  value: ReactNode;
  to?: string;
  children?: ReactNode;
}

export function Figure({ label, value, to, children }: FigureProps) {
  return (
    <div className={styles.figure}>
      <span className={styles.label}>{to ? <Link to={to}>{label}</Link> : label}</span>
      <span className={styles.value}>{value}</span>
      {children && <div className={styles.detail}>{children}</div>}
    </div>
  );
}
