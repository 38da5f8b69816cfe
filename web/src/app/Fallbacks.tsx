import { Link, useRouteError } from "react-router";
import { Card } from "@/ui/Card";
import { Page } from "@/ui/Page";
import { Empty, Failure } from "@/ui/States";

export function NoSuchPage() {
  return (
    <Page title="Not found">
      <Card flush>
        <Empty>
          There is no page at this address. Go to the <Link to="/">overview</Link>.
        </Empty>
      </Card>
    </Page>
  );
}

/** Reloading also mends the usual cause: an upgrade that replaced a chunk of this UI. */
export function Crashed() {
  return <Failure error={useRouteError()} retry={() => location.reload()} />;
}
