import { LoaderCircle } from "lucide-react";
import type { Schemas } from "@/api/client";
import { useSession } from "@/features/session/useSession";
import { oneOf, useUrlState } from "@/lib/useUrlState";
import { Button } from "@/ui/Button";
import { Card } from "@/ui/Card";
import { Code } from "@/ui/Code";
import { Segments } from "@/ui/Controls";
import { Stack } from "@/ui/Layout";
import { StatusIcon } from "@/ui/Status";
import { Name } from "@/ui/Text";
import { PRODUCERS, setUp } from "./producers";
import styles from "./Welcome.module.css";

interface Props {
  /** The first event, once it has come. */
  event: Schemas["EventSummary"] | undefined;
  onDone: () => void;
}

/** The overview of a server that has no data yet. */
export function Welcome({ event, onDone }: Props) {
  const [url, change] = useUrlState("producer");
  const producer = oneOf(PRODUCERS, url.producer) ?? "Airflow";
  const needsToken = useSession().data?.required ?? false;
  const { advice, code } = setUp(producer, location.origin, needsToken);
  return (
    <div className={styles.welcome}>
      <title>Welcome · Downriver</title>
      <header>
        <h1>Connect your first pipeline</h1>
        <p>
          Downriver learns your lineage, and what is normal for each dataset, from the OpenLineage
          events that your tools can already send.
        </p>
      </header>
      <Card>
        <Stack>
          <Segments
            label="Producer"
            value={producer}
            options={PRODUCERS}
            wording={String}
            onChange={(producer) => change({ producer })}
          />
          <p>{advice}</p>
          <Code label={`the settings for ${producer}`} text={code} />
          {needsToken && (
            <p>
              Make the TOKEN with <code>downriver token create --scope ingest NAME</code>.
            </p>
          )}
        </Stack>
      </Card>
      <div role="status">
        {event ? (
          <p className={styles.arrived}>
            <StatusIcon value="delivered" />
            <span>
              The first event has arrived, about <Name name={event.job ?? event.dataset ?? ""} />.
            </span>
            <Button variant="primary" onClick={onDone}>
              Go to the overview
            </Button>
          </p>
        ) : (
          <p className={styles.waiting}>
            <LoaderCircle aria-hidden />
            Waiting for the first event. It will appear here.
          </p>
        )}
      </div>
    </div>
  );
}
