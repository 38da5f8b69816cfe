import { type ComponentProps, type ReactNode, useState } from "react";
import { Button } from "@/ui/Button";
import { useMayWrite } from "./useSession";

/** A button for something that needs the write scope. */
export function WriteButton({ disabled, ...rest }: ComponentProps<typeof Button>) {
  const mayWrite = useMayWrite();
  const title = mayWrite ? undefined : "Your token can only read.";
  return <Button disabled={disabled || !mayWrite} title={title} {...rest} />;
}

interface Props extends ComponentProps<typeof Button> {
  dialog: (close: () => void) => ReactNode;
}

/** The same, for something that first asks for more in a dialog. */
export function DialogButton({ dialog, ...rest }: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <WriteButton aria-haspopup="dialog" onClick={() => setOpen(true)} {...rest} />
      {isOpen && dialog(() => setOpen(false))}
    </>
  );
}
