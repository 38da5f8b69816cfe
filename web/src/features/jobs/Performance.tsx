import { api } from "@/api/client";
import { MetricSwitcher } from "@/features/metrics/MetricSwitcher";
import { JobRuns } from "@/features/runs/JobRuns";
import { Halves } from "@/ui/Layout";
import { Loaded } from "@/ui/States";
import { Statistics } from "./Statistics";

const DURATION = ["duration_seconds"];
const SCHEDULE = ["run_interval_seconds", "scheduling_lag_seconds"];

export function Performance({ jobId }: { jobId: string }) {
  const measured = api.useQuery("get", "/api/v1/jobs/{job_id}/metrics", {
    params: { path: { job_id: jobId }, query: { limit: DURATION.length + SCHEDULE.length } },
  });
  const choices = (metrics: string[]) =>
    metrics
      .filter((metric) => measured.data?.items.some((each) => each.metric === metric))
      .map((metric) => ({ subject: { type: "job", id: jobId } as const, metric }));
  return (
    <>
      <Statistics jobId={jobId} />
      <Loaded query={measured}>
        {() => (
          <Halves>
            <MetricSwitcher
              title="Duration"
              choices={choices(DURATION)}
              empty="No run has completed yet."
            />
            <MetricSwitcher
              title="Schedule"
              choices={choices(SCHEDULE)}
              empty="It has not run often enough to show one."
            />
          </Halves>
        )}
      </Loaded>
      <JobRuns jobId={jobId} />
    </>
  );
}
