import { useState } from "react";
import { api } from "@/api/client";
import { Loaded } from "@/ui/States";
import { Dashboard } from "./Dashboard";
import { Welcome } from "./Welcome";

const WATCHING_MS = 1_500;

export function OverviewPage() {
  // A platform that only a source has described has datasets, but no event.
  const wanted = { params: { query: { limit: 1 } } };
  const events = api.useQuery("get", "/api/v1/recent-events", wanted, {
    refetchInterval: ({ state }) => !state.data?.items.length && WATCHING_MS,
  });
  const hasNoEvent = events.data?.items.length === 0;
  const datasets = api.useQuery("get", "/api/v1/datasets", wanted, { enabled: hasNoEvent });
  const isEmpty = hasNoEvent && datasets.data?.items.length === 0;

  // It stays for the first event to appear on it, until its reader moves on.
  const [isWelcoming, setWelcoming] = useState(false);
  if (isEmpty && !isWelcoming) setWelcoming(true);
  if (isWelcoming)
    return <Welcome event={events.data?.items[0]} onDone={() => setWelcoming(false)} />;
  return <Loaded<unknown> query={hasNoEvent ? datasets : events}>{() => <Dashboard />}</Loaded>;
}
