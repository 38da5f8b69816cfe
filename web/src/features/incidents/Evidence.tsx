import { Link } from "react-router";
import type { Schemas } from "@/api/client";
import { SchemaDiff } from "@/features/datasets/SchemaDiff";
import { describeMetric } from "@/features/metrics/catalog";
import { BandLegend, MetricChart } from "@/features/metrics/MetricChart";
import { paths } from "@/lib/paths";
import { Code, Diff } from "@/ui/Code";
import { Exhibit } from "./Exhibit";
import { FailedChecks } from "./FailedChecks";
import type { Incident } from "./incident";

export function Evidence({ incident }: { incident: Incident }) {
  const { metric, schema_change, code_diff, error } = incident.evidence;
  const { kind, dataset } = incident.root_cause;
  return (
    <>
      {code_diff && (
        <Exhibit title="What changed in the code">
          <Diff label="The change of code" text={code_diff} />
        </Exhibit>
      )}
      {schema_change && (
        <Exhibit title="What changed in the schema" note={`Seen by ${schema_change.observer}`}>
          <SchemaDiff version={schema_change} />
        </Exhibit>
      )}
      {error?.text && (
        <Exhibit title="The error" note={<Link to={paths.run(error.run_id)}>Open the run</Link>}>
          <Code label="the error" text={error.text} />
        </Exhibit>
      )}
      {dataset && ["check_failed", "sla_breached"].includes(kind) && (
        <FailedChecks datasetId={dataset.id} />
      )}
      {metric && <Chart incident={incident} charted={metric} />}
    </>
  );
}

function Chart({ incident, charted }: { incident: Incident; charted: Schemas["ChartedMetric"] }) {
  const { finding_id, dataset_id, job_id, metric, column } = charted;
  const finding = incident.findings.find(({ id }) => id === finding_id);
  const place = [(finding?.dataset ?? finding?.job)?.name, column].filter(Boolean).join(".");
  const { label } = describeMetric(metric);
  const subject = dataset_id
    ? ({ type: "dataset", id: dataset_id } as const)
    : ({ type: "job", id: job_id ?? "" } as const);
  const { code_diff, schema_change, error } = incident.evidence;
  return (
    <Exhibit
      title={place ? `${label}: ${place}` : label}
      note={metric !== "categories" && <BandLegend />}
    >
      <MetricChart
        series={{ subject, metric, column, writerId: dataset_id && job_id }}
        height={(code_diff ?? schema_change ?? error) ? 150 : 220}
      />
    </Exhibit>
  );
}
