import { Explorer } from "./Explorer";
import { StartPicker } from "./StartPicker";
import { useView } from "./view";

export function LineagePage() {
  const { start, ...view } = useView();
  return start ? <Explorer key={start.id} view={{ start, ...view }} /> : <StartPicker />;
}
