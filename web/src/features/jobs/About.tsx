import type { Schemas } from "@/api/client";
import { Card } from "@/ui/Card";
import { Facets } from "@/ui/Facets";
import { Facts } from "@/ui/Facts";
import { Halves } from "@/ui/Layout";
import { NameLinks, Tags } from "@/ui/Text";

export function About({ job }: { job: Schemas["JobDetail"] }) {
  const { description, integration, type, inputs, outputs, waits_for, holds_up, tags, facets } =
    job;
  return (
    <Halves>
      <Card title="About">
        <Facts
          facts={{
            Description: description,
            Type: [integration, type].filter(Boolean).join(" "),
            Reads: inputs.length > 0 && <NameLinks of={inputs} type="dataset" />,
            Writes: outputs.length > 0 && <NameLinks of={outputs} type="dataset" />,
            "Waits for": waits_for.length > 0 && <NameLinks of={waits_for} type="job" />,
            "Holds up": holds_up.length > 0 && <NameLinks of={holds_up} type="job" />,
            Tags: tags.length > 0 && <Tags tags={tags} />,
          }}
        />
      </Card>
      <Facets title="Facets" facets={facets} />
    </Halves>
  );
}
