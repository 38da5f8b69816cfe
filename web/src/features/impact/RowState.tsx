import { api, type Schemas } from "@/api/client";
import { Status } from "@/ui/Status";
import { Faint } from "@/ui/Text";

/** As on the graph: its own findings come before what an incident upstream does to it. */
export function RowState({ row: { type, id, health, state } }: { row: Schemas["ImpactRow"] }) {
  if (type === "consumer") return <ConsumerState id={id} />;
  return (
    <Status value={health === "failing" || health === "warning" ? health : (state ?? health)} />
  );
}

function ConsumerState({ id }: { id: string }) {
  const { data } = api.useQuery("get", "/api/v1/consumers/{consumer_id}/status", {
    params: { path: { consumer_id: id } },
  });
  return data ? <Status value={data.state} /> : <Faint>–</Faint>;
}
