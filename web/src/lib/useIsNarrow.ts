import { useSyncExternalStore } from "react";

// As in the style sheets.
const narrow = matchMedia("(width < 800px)");

function subscribe(notify: () => void) {
  narrow.addEventListener("change", notify);
  return () => narrow.removeEventListener("change", notify);
}

export const useIsNarrow = () => useSyncExternalStore(subscribe, () => narrow.matches);
