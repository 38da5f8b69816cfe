import { keepPreviousData } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { FindingItem } from "@/features/findings/FindingList";
import { IncidentList } from "@/features/incidents/IncidentList";
import { TeamFilter } from "@/features/teams/TeamFilter";
import { useUrlState } from "@/lib/useUrlState";
import { Card } from "@/ui/Card";
import { WithAside } from "@/ui/Layout";
import { Item, List } from "@/ui/List";
import { HealthScore } from "@/ui/Meter";
import { Page } from "@/ui/Page";
import { Empty, Loaded } from "@/ui/States";
import { NameLink } from "@/ui/Text";
import { Anomalies, useRange } from "./Anomalies";
import { Headlines } from "./Headlines";

const SHOWN = 8;

export function Dashboard() {
  const [{ team }] = useUrlState("team");
  const { days, interval } = useRange();
  const query = api.useQuery(
    "get",
    "/api/v1/overview",
    { params: { query: { team, days, interval, limit: SHOWN } } },
    { placeholderData: keepPreviousData },
  );
  return (
    <Page title="Overview" actions={<TeamFilter />}>
      <Loaded query={query}>
        {(overview) => (
          <>
            <Headlines overview={overview} team={team} />
            <WithAside aside={<Aside overview={overview} />}>
              <Card title="Unresolved incidents" flush>
                <IncidentList
                  filters={{ state: "unresolved", team }}
                  limit={SHOWN}
                  empty="Nothing is wrong right now."
                />
              </Card>
            </WithAside>
            <Anomalies periods={overview.timeline} team={team} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Aside({ overview: { slas, worst_datasets } }: { overview: Schemas["Overview"] }) {
  return (
    <>
      <Card title="SLAs in trouble" flush>
        <List>
          {slas.findings.map((finding) => (
            <FindingItem key={finding.id} finding={finding} namesPlace={false} />
          ))}
        </List>
        {!slas.findings.length && <Empty>None is breached or at risk.</Empty>}
      </Card>
      <Card title="Lowest health scores" flush>
        <List>
          {worst_datasets.map((dataset) => (
            <Item key={dataset.id} end={<HealthScore score={dataset.health_score} />}>
              <NameLink of={dataset} type="dataset" />
            </Item>
          ))}
        </List>
        {!worst_datasets.length && <Empty>No dataset has an open finding.</Empty>}
      </Card>
    </>
  );
}
