import { useSyncExternalStore } from "react";

const TICK_MS = 10_000;

function subscribe(notify: () => void) {
  const timer = setInterval(notify, TICK_MS);
  return () => clearInterval(timer);
}

/** The present, to within a few seconds. */
export const useNow = () =>
  useSyncExternalStore(subscribe, () => Math.floor(Date.now() / TICK_MS) * TICK_MS);
