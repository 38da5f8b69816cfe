import { BellOff } from "lucide-react";
import type { ComponentProps } from "react";
import { DialogButton } from "@/features/session/WriteButton";
import { SilenceDialog } from "./SilenceDialog";

export function SilenceButton({ offers }: Pick<ComponentProps<typeof SilenceDialog>, "offers">) {
  return (
    <DialogButton
      icon={BellOff}
      dialog={(close) => <SilenceDialog offers={offers} onClose={close} />}
    >
      {offers ? "Silence" : "New silence"}
    </DialogButton>
  );
}
