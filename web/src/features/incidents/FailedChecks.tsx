import { Link } from "react-router";
import { Differences } from "@/features/checks/Differences";
import { useContractsOf } from "@/features/checks/useContractsOf";
import { paths } from "@/lib/paths";
import { Exhibit } from "./Exhibit";

/** The rows on which a reconciliation failed. Other checks say all they know in their finding. */
export function FailedChecks({ datasetId }: { datasetId: string }) {
  const failed = useContractsOf(datasetId).data?.items.filter(({ result }) => result === "failed");
  const more = <Link to={paths.dataset(datasetId, { tab: "checks" })}>All its checks</Link>;
  return failed?.map(
    ({ id, differences }) =>
      differences && (
        <Exhibit key={id} title={`Differences from ${differences.origin_table}`} note={more}>
          <Differences of={differences} />
        </Exhibit>
      ),
  );
}
