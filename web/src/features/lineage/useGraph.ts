import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, queryClient } from "@/api/client";
import { type Graph, merge } from "@/graph/drawing";
import type { Start, View } from "./view";

const AT_FIRST = { upstream: 2, downstream: 2, fanout: 6, limit: 24 };
// A column reaches far less than its table, so a trace can go further.
const TRACED = { ...AT_FIRST, upstream: 6, downstream: 6 };
const A_PRESS = 8;
// Their ids travel in the query string, which proxies cut at a few kilobytes.
const MOST_SHOWN = 80;

const startQuery = ({ type, id }: Start) => ({ [`${type}_id`]: id });

/** The neighbourhood of the start, and then each expansion in the order in which it was asked for. */
async function fetchGraph({ start, column, at, expansions }: Wanted): Promise<Graph> {
  const query = {
    ...startQuery(start),
    ...(column ? { ...TRACED, column: [column] } : AT_FIRST),
    at,
  };
  let graph: Graph = await queryClient.query(
    api.queryOptions("get", "/api/v1/graph", { params: { query } }),
  );
  const cursors = new Map<string, string | null>();

  for (const { id, direction } of expansions) {
    const node = graph.nodes.find((each) => each.id === id);
    const key = `${direction} ${id}`;
    const known = graph.nodes.length;
    // A page may hold only neighbours that are drawn already.
    while (node && cursors.get(key) !== null && graph.nodes.length === known) {
      const shown = graph.nodes.filter(({ type }) => type !== "job").map((each) => each.id);
      const query = {
        ...startQuery(node),
        column: node.columns ?? [],
        shown: shown.slice(-MOST_SHOWN),
        cursor: cursors.get(key),
        limit: A_PRESS,
        direction,
        at,
      };
      const page = await queryClient.query(
        api.queryOptions("get", "/api/v1/graph/neighbours", { params: { query } }),
      );
      cursors.set(key, page.next);
      graph = merge([graph, page]);
    }
  }
  return graph;
}

type Wanted = Pick<View, "start" | "column" | "at" | "expansions">;

export function useGraph({ start, column, at, expansions }: Wanted) {
  const wanted = { start, column, at, expansions };
  return useQuery({
    queryKey: ["graph", wanted],
    queryFn: () => fetchGraph(wanted),
    placeholderData: keepPreviousData,
    retry: false,
  });
}
