import { HealthFilters, useHealthFilters } from "@/features/findings/HealthFilters";
import { Page } from "@/ui/Page";
import { Tabs } from "@/ui/Tabs";
import { Costliest } from "./Costliest";
import { JobTable } from "./JobTable";

export function JobsPage() {
  const all = (
    <>
      <HealthFilters />
      <JobTable filters={useHealthFilters()} empty="No job matches." />
    </>
  );
  return (
    <Page title="Jobs">
      <Tabs views={{ all, costliest: <Costliest /> }} />
    </Page>
  );
}
