import { Link } from "react-router";
import type { Schemas } from "@/api/client";
import { number, sum } from "@/lib/format";
import { withQuery } from "@/lib/paths";
import { SEVERITIES } from "@/lib/vocabulary";
import { Figure, Figures } from "@/ui/Facts";
import { Severity, Status } from "@/ui/Status";

interface Props {
  overview: Schemas["Overview"];
  team: string | undefined;
}

export function Headlines({ overview: { incidents, slas, datasets, jobs }, team }: Props) {
  const toSlas = withQuery("/slas", { team });
  return (
    <Figures>
      <Figure
        label="Unresolved incidents"
        to={withQuery("/incidents", { team })}
        value={number(sum(Object.values(incidents)))}
      >
        {SEVERITIES.filter((severity) => incidents[severity]).map((severity) => (
          <Link key={severity} to={withQuery("/incidents", { severity, team })}>
            <Severity value={severity} count={incidents[severity]} />
          </Link>
        ))}
      </Figure>
      <Figure label="SLAs in trouble" to={toSlas} value={number(slas.breached + slas.at_risk)}>
        {(["breached", "at_risk"] as const)
          .filter((state) => slas[state])
          .map((state) => (
            <Link key={state} to={toSlas}>
              <Status value={state} count={slas[state]} />
            </Link>
          ))}
      </Figure>
      <Unhealthy list="datasets" counts={datasets} team={team} />
      <Unhealthy list="jobs" counts={jobs} team={team} />
    </Figures>
  );
}

function Unhealthy({
  list,
  counts,
  team,
}: {
  list: string;
  counts: Schemas["HealthCounts"];
  team: string | undefined;
}) {
  return (
    <Figure
      label={`Unhealthy ${list}`}
      to={withQuery(`/${list}`, { health: "unhealthy", team })}
      value={
        <>
          {number(counts.failing + counts.warning)}{" "}
          <small>of {number(sum(Object.values(counts)))}</small>
        </>
      }
    >
      {(["failing", "warning", "ok"] as const)
        .filter((health) => counts[health])
        .map((health) => (
          <Link key={health} to={withQuery(`/${list}`, { health, team })}>
            <Status value={health} count={counts[health]} />
          </Link>
        ))}
    </Figure>
  );
}
