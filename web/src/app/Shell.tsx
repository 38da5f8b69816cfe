import { Outlet, ScrollRestoration, useLocation } from "react-router";
import { SessionGate } from "@/features/session/SessionGate";
import { Offline } from "./Offline";
import styles from "./Shell.module.css";
import { Sidebar } from "./Sidebar";

export function Shell() {
  const { pathname } = useLocation();
  return (
    <SessionGate>
      <div className={styles.shell}>
        <a className={styles.skip} href="#content">
          Skip to the content
        </a>
        <Sidebar />
        <main id="content" tabIndex={-1}>
          <Offline />
          {/* So that one incident's half-written comment is not shown on the next. */}
          <Outlet key={pathname} />
        </main>
        <ScrollRestoration />
      </div>
    </SessionGate>
  );
}
