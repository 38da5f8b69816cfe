import { lazy, Suspense } from "react";
import { Skeleton } from "@/ui/States";
import type { CanvasProps } from "./Canvas";

// React Flow and dagre are a third of the UI's code, and an incident's cause need not wait for them.
const Canvas = lazy(() => import("./Canvas"));

export function LineageGraph(props: CanvasProps) {
  return (
    <Suspense fallback={<Skeleton />}>
      <Canvas {...props} />
    </Suspense>
  );
}
