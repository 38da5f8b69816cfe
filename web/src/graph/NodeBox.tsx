import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import clsx from "clsx";
import { use } from "react";
import { number } from "@/lib/format";
import { splitName } from "@/lib/names";
import { TYPE_ICONS } from "@/ui/icons";
import { StatusIcon } from "@/ui/Status";
import { lookOf } from "@/ui/tones";
import { BehaviourContext } from "./context";
import { type Direction, type GraphNode, troubleOf } from "./drawing";
import { COLUMNS_SHOWN } from "./layout";
import styles from "./NodeBox.module.css";

export type BoxNode = Node<{ node: GraphNode }, "box">;

export function NodeBox({ data: { node } }: NodeProps<BoxNode>) {
  const { focusId, focusLabel, selectedId, onSelect } = use(BehaviourContext);
  const { prefix, last } = splitName(node.name);
  const trouble = troubleOf(node);
  const Icon = TYPE_ICONS[node.type];
  const isFocus = node.id === focusId;
  const place = node.type === "consumer" ? node.subtype : prefix.slice(0, -1);
  return (
    <div className={styles.frame} data-tone={lookOf(trouble?.status ?? "unknown").tone}>
      <Handle type="target" position={Position.Left} className={styles.handle} />
      {isFocus && focusLabel && <span className={styles.flag}>{focusLabel}</span>}
      <Expander node={node} direction="upstream" />
      <button
        type="button"
        className={clsx(styles.box, styles[node.type], isFocus && styles.focus)}
        data-unwell={trouble?.status === node.health || undefined}
        aria-current={node.id === selectedId || undefined}
        title={node.name}
        onClick={() => onSelect(node)}
      >
        <span className={styles.head}>
          <Icon aria-label={node.type} role="img" />
          <span className={styles.names}>
            {node.type !== "job" && <small>{place || node.namespace}</small>}
            <strong>{last}</strong>
          </span>
          {!trouble && node.type !== "consumer" && <StatusIcon value={node.health} />}
        </span>
        <Columns names={node.columns ?? []} />
        {trouble && (
          <span className={styles.trouble}>
            <StatusIcon value={trouble.status} />
            <span>{trouble.text}</span>
          </span>
        )}
      </button>
      <Expander node={node} direction="downstream" />
      <Handle type="source" position={Position.Right} className={styles.handle} />
    </div>
  );
}

function Columns({ names }: { names: string[] }) {
  const rest = names.length - COLUMNS_SHOWN;
  const rows = rest > 1 ? [...names.slice(0, COLUMNS_SHOWN), `and ${rest} more`] : names;
  return rows.map((row) => (
    <code key={row} className={styles.column}>
      {row}
    </code>
  ));
}

function Expander({ node, direction }: { node: GraphNode; direction: Direction }) {
  const { expansion } = use(BehaviourContext);
  const count = expansion?.countOf(node, direction);
  if (!expansion || !count) return null;
  const label = `Expand ${node.name}: ${number(count)} more ${direction}`;
  return (
    <button
      type="button"
      className={clsx(styles.expander, styles[direction])}
      aria-label={label}
      title={label}
      onClick={() => expansion.onExpand(node, direction)}
    >
      +{number(count)}
    </button>
  );
}
