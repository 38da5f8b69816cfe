import type { ReactNode } from "react";
import { Link, useLocation } from "react-router";
import { sentenceCase } from "@/lib/format";
import { withQuery } from "@/lib/paths";
import { useUrlState } from "@/lib/useUrlState";
import styles from "./Tabs.module.css";

/** Shows the view that the address names as `tab`, or the first. The others fetch nothing. */
export function Tabs({ views }: { views: Record<string, ReactNode> }) {
  const { pathname } = useLocation();
  const [{ tab }] = useUrlState("tab");
  const names = Object.keys(views);
  const current = names.find((name) => name === tab) ?? names[0];
  return (
    <>
      <nav className={styles.tabs} aria-label="Views">
        {names.map((name, index) => (
          <Link
            key={name}
            to={withQuery(pathname, { tab: index ? name : null })}
            aria-current={name === current ? "page" : undefined}
            preventScrollReset
          >
            {sentenceCase(name)}
          </Link>
        ))}
      </nav>
      {current && views[current]}
    </>
  );
}
