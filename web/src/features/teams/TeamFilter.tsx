import { api } from "@/api/client";
import { useUrlState } from "@/lib/useUrlState";
import { Select } from "@/ui/Controls";

// All that the API gives at once.
const MOST = 1000;

/** Sets `team` in the address. */
export function TeamFilter() {
  const [{ team }, change] = useUrlState("team");
  const teams = api.useQuery(
    "get",
    "/api/v1/teams",
    { params: { query: { limit: MOST } } },
    { refetchInterval: false },
  );
  const names = teams.data?.items.map(({ name }) => name) ?? [];
  return (
    <Select
      label="Team"
      any="All teams"
      value={team}
      options={names}
      wording={String}
      onChange={(team) => change({ team })}
    />
  );
}
