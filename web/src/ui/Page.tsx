import type { ReactNode } from "react";
import { Link } from "react-router";
import { Row } from "./Layout";
import styles from "./Page.module.css";

interface Props {
  title: string;
  /** Shown in place of the title, which still names the browser's tab. */
  heading?: ReactNode;
  parent?: { label: string; to: string; here: string };
  summary?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, heading, parent, summary, actions, children }: Props) {
  return (
    <div className={styles.page}>
      <title>{`${title} · Downriver`}</title>
      <header className={styles.header}>
        {parent && (
          <nav aria-label="Breadcrumb" className={styles.trail}>
            <Link to={parent.to}>{parent.label}</Link>
            <span aria-hidden>/</span>
            <span>{parent.here}</span>
          </nav>
        )}
        <h1>{heading ?? title}</h1>
        {summary && <div className={styles.summary}>{summary}</div>}
        {actions && (
          <div className={styles.actions}>
            <Row>{actions}</Row>
          </div>
        )}
      </header>
      {children}
    </div>
  );
}
