import { Waypoints } from "lucide-react";
import { Link } from "react-router";
import type { Schemas } from "@/api/client";
import { describeMetric } from "@/features/metrics/catalog";
import { MetricCard } from "@/features/metrics/MetricChart";
import { optional } from "@/lib/format";
import { paths } from "@/lib/paths";
import { useUrlState } from "@/lib/useUrlState";
import { LinkButton } from "@/ui/Button";
import { Card } from "@/ui/Card";
import { Halves, Stack } from "@/ui/Layout";
import { Empty, Loaded } from "@/ui/States";
import { type Column, Table } from "@/ui/Table";
import { Faint } from "@/ui/Text";
import styles from "./Columns.module.css";
import { type Dataset, useDatasetMetrics } from "./useDataset";

const IN_THE_TABLE = ["null_share", "distinct_count"];
const CHARTED = ["categories", "mean", "null_share", "distinct_count", "p50", "p95", "min", "max"];

export function Columns({ dataset }: { dataset: Dataset }) {
  return (
    <Loaded query={useDatasetMetrics(dataset.id)}>
      {({ items }) => <Profiles dataset={dataset} measured={items} />}
    </Loaded>
  );
}

function Profiles({
  dataset: { id, columns },
  measured,
}: {
  dataset: Dataset;
  measured: Schemas["Metric"][];
}) {
  const [url] = useUrlState("column");
  const chosen = url.column ?? columns[0]?.name;
  if (!chosen) {
    return (
      <Card flush>
        <Empty>Nothing has reported its columns.</Empty>
      </Card>
    );
  }
  const find = (column: string, metric: string) =>
    measured.find((each) => each.column === column && each.metric === metric);
  const table: Column<Schemas["Column"]>[] = [
    {
      header: "Column",
      cell: ({ name }) => (
        <Link
          to={paths.dataset(id, { tab: "columns", column: name })}
          aria-current={name === chosen || undefined}
        >
          <code>{name}</code>
        </Link>
      ),
    },
    { header: "Type", kind: "fit", cell: ({ type }) => <Faint>{type}</Faint> },
    ...IN_THE_TABLE.map((metric): Column<Schemas["Column"]> => {
      const { label, format } = describeMetric(metric);
      return {
        header: label,
        kind: "figure",
        cell: ({ name }) => optional(find(name, metric)?.last_value, format),
      };
    }),
  ];
  const charted = CHARTED.filter((metric) => find(chosen, metric));
  return (
    <div className={styles.columns}>
      <Card flush>
        <Table label="Columns" columns={table} items={columns} />
      </Card>
      <Stack>
        <header>
          <h2>{chosen}</h2>
          <LinkButton to={paths.lineage("dataset", id, { column: chosen })} icon={Waypoints}>
            Trace this column
          </LinkButton>
        </header>
        {charted.length ? (
          <Halves>
            {charted.map((metric) => (
              <MetricCard
                key={metric}
                series={{ subject: { type: "dataset", id }, metric, column: chosen }}
                height={150}
              />
            ))}
          </Halves>
        ) : (
          <Card flush>
            <Empty>This column has no profile. Add a monitor to downriver.yml to measure it.</Empty>
          </Card>
        )}
      </Stack>
    </div>
  );
}
