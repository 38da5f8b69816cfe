import { type GraphNode, troubleOf } from "@/graph/drawing";
import { Item, List } from "@/ui/List";
import { StatusIcon } from "@/ui/Status";
import { NameLink, Tag, Typed } from "@/ui/Text";

/** The path from top to bottom, for a phone, where a graph is cut off and traps the thumb. */
export function PathList({ nodes, causeId }: { nodes: GraphNode[]; causeId: string }) {
  // A job is as many steps away as what it writes.
  const rank = ({ id, depth, type }: GraphNode) =>
    id === causeId ? -1 : depth - (type === "job" ? 0.5 : 0);
  return (
    <List>
      {nodes
        .toSorted((a, b) => rank(a) - rank(b))
        .map((node) => {
          const trouble = troubleOf(node);
          const end = trouble && (
            <>
              <StatusIcon value={trouble.status} /> {trouble.text}
            </>
          );
          return (
            <Item key={node.id} end={end}>
              <Typed type={node.type}>
                <NameLink of={node} type={node.type} />{" "}
                {node.id === causeId && <Tag>Root cause</Tag>}
              </Typed>
            </Item>
          );
        })}
    </List>
  );
}
