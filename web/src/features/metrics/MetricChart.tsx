import type { ReactNode } from "react";
import { ShareChart } from "@/charts/ShareChart";
import { TimeChart } from "@/charts/TimeChart";
import { useNow } from "@/lib/useNow";
import { Card } from "@/ui/Card";
import { Empty, Loaded } from "@/ui/States";
import { StatusIcon } from "@/ui/Status";
import { describeMetric } from "./catalog";
import styles from "./MetricChart.module.css";
import { readingsOf, tallyOf } from "./readings";
import { type Series, useMetric } from "./useMetric";

interface Props {
  series: Series;
  height?: number;
}

export function MetricChart({ series, height = 190 }: Props) {
  const { label, format } = describeMetric(series.metric);
  const title = series.column ? `${label} of ${series.column}` : label;
  const now = useNow();
  return (
    <div style={{ minHeight: height }}>
      <Loaded query={useMetric(series)}>
        {(history) => {
          if (series.metric === "categories") {
            return <ShareChart label={title} tallies={history.points.map(tallyOf)} />;
          }
          const readings = readingsOf(history, now);
          if (!readings.length) return <Empty>There is too little history to draw.</Empty>;
          return <TimeChart label={title} readings={readings} format={format} height={height} />;
        }}
      </Loaded>
    </div>
  );
}

interface CardProps extends Props {
  title?: string;
  actions?: ReactNode;
}

/** A metric's chart, with its newest value and what is wrong with it now. */
export function MetricCard({ title, actions, ...chart }: CardProps) {
  const { label, format } = describeMetric(chart.series.metric);
  const history = useMetric(chart.series).data;
  const newest =
    chart.series.metric === "categories"
      ? undefined
      : history?.points.findLast(({ status }) => status !== "open");
  const note = [
    title && title !== label && !actions && label,
    newest && `Latest: ${format(newest.value)}`,
  ];
  return (
    <Card title={title ?? label} note={note.filter(Boolean).join(" · ")} actions={actions}>
      <MetricChart {...chart} />
      {history?.findings
        .filter((finding) => !finding.resolved_at)
        .map(({ id, level, message }) => (
          <p key={id} className={styles.finding}>
            <StatusIcon value={level} />
            {message}
          </p>
        ))}
    </Card>
  );
}

export function BandLegend() {
  return (
    <span className={styles.legend}>
      <span /> Expected
    </span>
  );
}
