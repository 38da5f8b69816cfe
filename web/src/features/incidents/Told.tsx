import { sentenceCase } from "@/lib/format";
import { Card } from "@/ui/Card";
import { Item, List } from "@/ui/List";
import { Empty } from "@/ui/States";
import { StatusIcon } from "@/ui/Status";
import { Faint, Time } from "@/ui/Text";
import type { Incident } from "./incident";

export function Told({ incident: { alerts } }: { incident: Incident }) {
  return (
    <Card title="Who was told" flush>
      {alerts.length ? (
        <List>
          {alerts.map(({ type, team, channel, reason, created_at, delivered_at, error }, index) => (
            <Item
              key={index}
              mark={
                <StatusIcon value={delivered_at ? "delivered" : error ? "failing" : "waiting"} />
              }

              detail={
                <>
                  <span>
                    {type === "incident.opened"
                      ? reason
                      : `${sentenceCase(type.replace(".", " "))}.`}
                  </span>
                  {!delivered_at && error && <span>Not delivered: {error}</span>}
                  <Time at={delivered_at ?? created_at} absolute />
                </>
              }
            >
              <strong>{team ?? "The fallback"}</strong> <Faint>via {channel}</Faint>
            </Item>
          ))}
        </List>
      ) : (
        <Empty>Nobody has been told.</Empty>
      )}
    </Card>
  );
}
