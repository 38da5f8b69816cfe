import { Columns3, LayoutDashboard, Table2, Workflow } from "lucide-react";

export const TYPE_ICONS = {
  dataset: Table2,
  job: Workflow,
  consumer: LayoutDashboard,
  column: Columns3,
};
