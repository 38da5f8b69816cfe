import type { Direction } from "@/graph/drawing";
import { useUrlState } from "@/lib/useUrlState";
import { NODE_TYPES, type NodeType } from "@/lib/vocabulary";

export interface Start {
  type: NodeType;
  id: string;
}

/** One press of a node's expander, which brings in its next few neighbours on that side. */
export interface Expansion {
  id: string;
  direction: Direction;
}

const SIGNS = { upstream: "u", downstream: "d" };

function parse(text = ""): Expansion[] {
  return text
    .split(",")
    .filter(Boolean)
    .map((each) => ({
      id: each.slice(2),
      direction: each.startsWith(SIGNS.upstream) ? "upstream" : "downstream",
    }));
}

const print = (expansions: Expansion[]) =>
  expansions.map(({ id, direction }) => `${SIGNS[direction]}.${id}`).join();

/** Everything that the explorer shows is in its address. */
export function useView() {
  const [url, change] = useUrlState(
    ...NODE_TYPES,
    "column",
    "at",
    "jobs",
    "open",
    "selected",
    "direction",
  );
  const [start] = NODE_TYPES.flatMap((type) => (url[type] ? { type, id: url[type] } : []));
  const expansions = parse(url.open);
  return {
    start,
    column: start?.type === "dataset" ? url.column : undefined,
    at: url.at && !Number.isNaN(Date.parse(url.at)) ? new Date(url.at).toISOString() : undefined,
    showsJobs: !!url.jobs,
    selectedId: url.selected,
    direction: url.direction === "upstream" ? ("upstream" as const) : ("downstream" as const),
    expansions,
    expand: (expansion: Expansion) => change({ open: print([...expansions, expansion]) }),
    change,
  };
}

export type View = ReturnType<typeof useView> & { start: Start };
