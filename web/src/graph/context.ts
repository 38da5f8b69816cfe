import { createContext } from "react";
import type { Direction, GraphNode } from "./drawing";

/** What the page around a graph decides about its boxes. */
export interface Behaviour {
  /** The node that the graph is about. */
  focusId?: string;
  focusLabel?: string;
  selectedId?: string;
  onSelect: (node: GraphNode) => void;
  expansion?: {
    countOf: (node: GraphNode, direction: Direction) => number;
    onExpand: (node: GraphNode, direction: Direction) => void;
  };
}

export const BehaviourContext = createContext<Behaviour>({ onSelect: () => undefined });
