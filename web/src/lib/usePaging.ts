import { useState } from "react";

export type Paging = ReturnType<typeof usePaging>;

/** Walks a list's cursors, and starts over whenever `filters` change. */
export function usePaging(limit: number, filters: unknown = null) {
  const key = JSON.stringify(filters);
  const [walked, setWalked] = useState({ key, cursors: [] as string[] });
  const cursors = walked.key === key ? walked.cursors : [];
  return {
    query: { limit, cursor: cursors.at(-1) },
    page: cursors.length + 1,
    forward: (cursor: string) => setWalked({ key, cursors: [...cursors, cursor] }),
    back: () => setWalked({ key, cursors: cursors.slice(0, -1) }),
  };
}
