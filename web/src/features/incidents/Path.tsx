import { Waypoints } from "lucide-react";
import { useMemo } from "react";
import { useNavigate } from "react-router";
import { api } from "@/api/client";
import { draw, troubleOf } from "@/graph/drawing";
import { Legend } from "@/graph/Legend";
import { LineageGraph } from "@/graph/LineageGraph";
import { paths } from "@/lib/paths";
import { LinkButton } from "@/ui/Button";
import { Card } from "@/ui/Card";
import { Empty, Loaded } from "@/ui/States";
import type { Incident } from "./incident";

const NODES = 14;

export function Path({ incident }: { incident: Incident }) {
  const navigate = useNavigate();
  const query = api.useQuery("get", "/api/v1/incidents/{incident_id}/graph", {
    params: { path: { incident_id: incident.id }, query: { limit: NODES } },
  });
  const { dataset, job, kind } = incident.root_cause;
  const liesInJob = job && (!dataset || kind === "code_change" || kind.startsWith("run_"));
  const causeId = liesInJob ? job.id : dataset?.id;
  const drawing = useMemo(
    () => query.data && draw(query.data, (each) => each.id === causeId || !!troubleOf(each)),
    [query.data, causeId],
  );
  if (!causeId) return null;

  const explorer = dataset ? paths.lineage("dataset", dataset.id) : paths.lineage("job", causeId);
  const actions = (
    <>
      {drawing && <Legend drawing={drawing} />}
      <LinkButton to={explorer} icon={Waypoints}>
        Explore
      </LinkButton>
    </>
  );
  return (
    <Card title="From cause to symptoms" actions={actions} flush>
      <Loaded query={{ ...query, data: drawing }}>
        {(drawing) =>
          drawing.nodes.length ? (
            <LineageGraph
              label="The path from the root cause to its symptoms"
              drawing={drawing}
              maxHeight={380}
              focusId={causeId}
              focusLabel="Root cause"
              onSelect={({ type, id }) => void navigate(paths[type](id))}
            />
          ) : (
            <Empty>Its root cause is no longer in the graph.</Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
