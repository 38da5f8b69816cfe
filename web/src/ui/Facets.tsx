import { Card } from "./Card";
import { Json } from "./Code";
import styles from "./Facets.module.css";
import { Empty } from "./States";

/** Facets as their producer sent them, each folded under its name. */
export function Facets({ title, facets }: { title: string; facets: Record<string, unknown> }) {
  const named = Object.entries(facets);
  return (
    <Card title={title} note="As they were sent" flush>
      {named.map(([name, facet]) => (
        <details key={name} className={styles.facet}>
          <summary>
            <code>{name}</code>
          </summary>
          <Json label={name} value={facet} />
        </details>
      ))}
      {!named.length && <Empty>None.</Empty>}
    </Card>
  );
}
