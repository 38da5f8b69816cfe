import { Waypoints } from "lucide-react";
import { SilenceButton } from "@/features/silences/SilenceButton";
import { paths } from "@/lib/paths";
import { LinkButton } from "@/ui/Button";

interface Props {
  type: "dataset" | "job";
  of: { id: string; name: string };
}

/** The buttons in the header of a dataset's or a job's page. */
export function SubjectActions({ type, of }: Props) {
  return (
    <>
      <SilenceButton offers={{ [type]: of.name }} />
      <LinkButton to={paths.lineage(type, of.id)} icon={Waypoints}>
        Explore lineage
      </LinkButton>
    </>
  );
}
